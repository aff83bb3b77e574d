// Package codec has the built-in frame codecs and the binary and log stages, which
// a spec names with codec: and configures with with:.
//
// Each is an ordinary handler. A codec's frames are borrowed from the input, so
// decoding does not allocate; it takes time linear in the input however that is
// split; and it refuses a frame over its limit before the frame is buffered.
// The limit is on what is read, not on what is written.
//
// Each is declared in a package of its own, so that generated code imports only
// those that its spec names. Follow a link for the settings and the methods.
//
// # Writing a codec
//
// After a Decode has asked for more, the next call has the same bytes and more, perhaps
// at another address.
//   - Check a length against your limit before you wait for its bytes. max_read_buffer
//     is the backstop. It counts a frame's header too, which the tag buffered cannot
//     know of, so leave room for that.
//   - A codec that searches should remember how far it got, or a frame that trickles in
//     takes quadratic time. Keep offsets, not slices of the input.
//   - atEOF says that nothing follows the input. On UDP it is always true and the same
//     value decodes the next datagram, so forget any progress.
//   - Put in the error of a bad message what its answer needs, such as an id, and no
//     slice of the input. Any error with n == 0 closes the connection.
//   - To discard a body that is too long, keep in a field how much is left, and return
//     loop.Drop until none is.
package codec

import (
	"encoding"

	"github.com/loopgen/loopgen/runtime/codec/binarystage"
	"github.com/loopgen/loopgen/runtime/codec/delimiter"
	"github.com/loopgen/loopgen/runtime/codec/fixedlength"
	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
	"github.com/loopgen/loopgen/runtime/codec/lengthfield"
	"github.com/loopgen/loopgen/runtime/codec/line"
	"github.com/loopgen/loopgen/runtime/codec/logstage"
	"github.com/loopgen/loopgen/runtime/codec/varint"
	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

// The errors of the codecs wrap these.
var (
	// ErrTooLong is a frame over a codec's limit, or too long for its length field.
	ErrTooLong = framing.ErrTooLong
	// ErrMalformed is input that is no frame, or a message that cannot be made one.
	ErrMalformed = framing.ErrMalformed
)

// A Decode wraps one of these, with n > 0, for bad input that the connection can survive.
var (
	// ErrBadMessage is a sound frame with bad content. It goes to OnError as a handler's
	// error does, so the connection goes on if that returns nil.
	ErrBadMessage = verdict.ErrBadMessage
	// ErrNoise is bytes between frames, or a damaged frame, after which the codec can
	// find the next. It goes to OnError too, and is logged if that does not return nil.
	// The connection goes on either way.
	ErrNoise = verdict.ErrNoise
)

// Line is codec: line, for lines that end in LF or CRLF. See [line.Line].
type Line = line.Line

// Delimiter is codec: delimiter, for frames that end in given bytes. See
// [delimiter.Delimiter].
type Delimiter = delimiter.Delimiter

// FixedLength is codec: fixed_length, for frames of one size. See [fixedlength.FixedLength].
type FixedLength = fixedlength.FixedLength

// Varint is codec: varint, for delimited protobuf messages. See [varint.Varint].
type Varint = varint.Varint

// LengthField is codec: length_field, for frames with a length in their header. See
// [lengthfield.LengthField].
type LengthField = lengthfield.LengthField

// A ByteOrder is that of a length field.
type ByteOrder = lengthfield.ByteOrder

// The byte orders, which a spec writes as big_endian and little_endian.
const (
	BigEndian    = lengthfield.BigEndian
	LittleEndian = lengthfield.LittleEndian
)

// Unmarshaler is a pointer to a message that can be read from a frame.
type Unmarshaler[T any] = binarystage.Unmarshaler[T]

// Binary is codec: binary, a stage that reads frames as In and writes Out as
// frames. See [binarystage.Binary].
type Binary[In any, P Unmarshaler[In], Out encoding.BinaryMarshaler] = binarystage.Binary[In, P, Out]

// BinaryDecoder is codec: binary_decoder, the half of [Binary] that reads. See
// [binarystage.BinaryDecoder].
type BinaryDecoder[In any, P Unmarshaler[In]] = binarystage.BinaryDecoder[In, P]

// BinaryEncoder is codec: binary_encoder, the half of [Binary] that writes. See
// [binarystage.BinaryEncoder].
type BinaryEncoder[Out encoding.BinaryMarshaler] = binarystage.BinaryEncoder[Out]

// Log is codec: log, a stage that logs what passes through it. See [logstage.Log].
type Log[In, Out any] = logstage.Log[In, Out]
