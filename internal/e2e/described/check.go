package described

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/codec/wire"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Report is what Check has tried, and what it found.
type Report struct {
	Seed                                 uint64
	Valid, Invalid, Contained, Survivors int // the last are damaged messages that were accepted
	Failure                              string
}

// Check tests the package of a seed's description. Its codecs are the server's and the
// client's, for each phase.
func Check(seed uint64, rounds, maxFrame int, codecs ...reflect.Type) (report Report) {
	report.Seed = seed
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			report.Failure = string(r)
		default:
			report.Failure = fmt.Sprintf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	d := New(seed)
	for i, reader := range codecs {
		c := checker{newDice(seed, uint64(2+i)), d, &report, d.phases[i/2][i%2], reader, codecs[i^1], maxFrame}
		for range rounds {
			c.round()
		}
	}
	return report
}

// Codecs names those that Check takes.
func (d *Description) Codecs() []string {
	return []string{"Codec", "ClientCodec", "StartupCodec", "StartupClientCodec"}[:2*len(d.phases)]
}

type failure string

// A checker tests the messages of one direction.
type checker struct {
	dice
	*Description
	report         *Report
	root           *record
	reader, writer reflect.Type
	limit          int
}

func (c checker) failf(format string, args ...any) {
	panic(failure(c.root.name + ": " + fmt.Sprintf(format, args...)))
}

func (c checker) newMessage() reflect.Value {
	return reflect.New(reflect.New(c.reader).MethodByName("Decode").Type().Out(0)).Elem()
}

func asError(v reflect.Value) error {
	err, _ := reflect.TypeAssert[error](v)
	return err
}

// round writes a few messages, and reads them whole and damaged.
func (c checker) round() {
	var stream []byte
	var want []string
	for range 4 {
		m := c.newMessage()
		filler{c.dice, c.oneIn(3), c.oneIn(3)}.record(c.root, m)
		e, b := c.write(m)
		event := string(dump(nil, m))
		switch {
		case len(b) > c.limit && c.maxFrame > 0:
			continue
		case e.faults == nil:
			c.report.Valid++
			c.unmarshal(b, event)
		case slices.ContainsFunc(e.faults, func(f fault) bool { return !f.written }):
			c.report.Invalid++
			continue
		case e.entangled || slices.ContainsFunc(e.faults, func(f fault) bool { return !f.inSize }):
			if c.newMessage().Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary(b) == nil {
				c.failf("read %x, in spite of %v", b, e.faults)
			}
			continue
		default:
			c.report.Contained++
			event = badMessage
		}
		if c.framing == "datagram" {
			stream, want = nil, nil
		}
		stream, want = append(stream, b...), append(want, event)
	}
	if got := c.readSplit(stream, 0, false); !slices.EqualFunc(got, want, strings.HasPrefix) {
		c.failf("from %x\nread %q\nwant %q", stream, got, want)
	}
	for i := 0; i < 6 && len(stream) > 0; i++ {
		c.readSplit(c.damage(stream), pick(c.dice, 0, 0, 0, c.from(1, len(stream))), true)
	}
}

// write compares Encode with the reference, whose results it returns.
func (c checker) write(m reflect.Value) (*encoder, []byte) {
	const before = "before"
	dst := bytes.Repeat([]byte{0xa5}, pick(c.dice, len(before), 512))[:len(before)]
	copy(dst, before)
	shown := fmt.Sprint(m)
	out := reflect.New(c.writer).MethodByName("Encode").Call([]reflect.Value{reflect.ValueOf(dst), m})
	got, err := out[0].Bytes(), asError(out[1])
	e, want := c.encode(c.root, m)
	switch {
	case e.faults == nil && (err != nil || string(got) != before+string(want)):
		c.failf("for %s\nwrote %x, %v\nwant  %x%x", shown, got, err, before, want)
	case e.faults != nil && (err == nil || string(got) != before):
		c.failf("for %s\nwrote %x, %v\nin spite of %v", shown, got, err, e.faults)
	case err != nil:
		c.checkError(err)
	}
	return e, want
}

func (c checker) checkError(err error) {
	if cause, ok := errors.AsType[*wire.Error](err); !ok || cause.Field == "" || cause.Err == nil || strings.Contains(err.Error(), "%!d(") {
		c.failf("this is no *wire.Error that names a field: %v", err)
	}
}

func (c checker) unmarshal(b []byte, want string) {
	m, in := c.newMessage(), bytes.Clone(b)
	err := m.Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary(in)
	clear(in)
	if got := string(dump(nil, m)); err != nil || got != want {
		c.failf("from %x\nunmarshalled %s, %v\nwant         %s", b, got, err, want)
	}
}

// rewrite checks that a message which was read from damaged bytes can be written.
func (c checker) rewrite(m reflect.Value, from []byte) {
	c.report.Survivors++
	want := string(dump(nil, m))
	switch e, b := c.write(m); {
	case e.faults == nil:
		c.unmarshal(b, want)
		if c.framing != "" && !e.padded && (!e.varints || len(b) == len(from)) && !bytes.Equal(b, from) {
			c.failf("read %x\nas if it were %x", from, b)
		}
	case !e.padded && !e.varints || slices.ContainsFunc(e.faults, func(f fault) bool { return !f.layout }):
		c.failf("from %x\nread %v\nin spite of %v", from, m, e.faults)
	}
}

func (c checker) damage(b []byte) []byte {
	b = bytes.Clone(b)
	for range c.from(1, 2) {
		if len(b) == 0 {
			break
		}
		switch i := c.IntN(len(b)); c.IntN(7) {
		case 0:
			b = b[:i]
		case 1:
			b = slices.Delete(b, i, i+1)
		case 2:
			b = slices.Insert(b, i, c.bytes(c.from(1, 3))...)
		case 3:
			copy(b[i:], bytes.Repeat([]byte{pick[byte](c.dice, 0, 0x80, 0xff)}, c.from(1, 10)))
		case 4:
			b[i] += pick[byte](c.dice, 1, 0xff)
		case 5:
			b[i] ^= 1 << c.IntN(8)
		default:
			b[i] = c.byte()
		}
	}
	return b
}

// readSplit returns the events of a stream, which must be the same however it arrives.
func (c checker) readSplit(stream []byte, maxFrame int, damaged bool) []string {
	whole := c.read(stream, maxFrame, len(stream), damaged)
	for _, most := range []int{1, c.from(2, 40)} {
		if c.framing == "datagram" {
			break
		}
		if got := c.read(stream, maxFrame, most, false); !slices.Equal(got, whole) {
			c.failf("from %x, with a MaxFrame of %d\nin pieces of %d, read %q\nbut at once %q", stream, maxFrame, most, got, whole)
		}
	}
	return whole
}

const badMessage = "bad message"

// read gives a codec a stream in pieces, and returns its messages and errors. How often
// noise is reported may depend on the pieces, so that is left out.
func (c checker) read(stream []byte, maxFrame, piece int, rewrite bool) (events []string) {
	reader := reflect.New(c.reader)
	reader.Elem().FieldByName("MaxFrame").SetInt(int64(maxFrame))
	decode := reader.MethodByName("Decode")
	copies := map[reflect.Value]string{} // and what each was at first
	var in []byte
	for from, to, atEOF := 0, min(piece, len(stream)), c.framing == "datagram"; from < len(stream); {
		clear(in)
		in = slices.Clip(bytes.Clone(stream[from:to]))
		out := decode.Call([]reflect.Value{reflect.ValueOf(in), reflect.ValueOf(atEOF)})
		n, err := int(out[1].Int()), asError(out[2])
		if n < 0 || n > len(in) || !bytes.Equal(in, stream[from:to]) {
			c.failf("took %d bytes of %x, and left them as %x", n, stream[from:to], in)
		}
		dropped := errors.Is(err, loop.Drop)
		if err != nil && !dropped {
			c.checkError(err)
		}
		switch from += n; {
		case err == nil && n == 0 && !atEOF:
			to, atEOF = min(to+piece, len(stream)), to == len(stream)
		case err != nil && !dropped && !errors.Is(err, codec.ErrBadMessage) && !errors.Is(err, codec.ErrNoise):
			if c.framing == "resync" || c.framing == "" {
				c.failf("gave up on %x: %v", in, err)
			}
			events, from = append(events, kindOf(err)), len(stream)
		case n == 0:
			c.failf("made no progress in %x: %v", in, err)
		case err == nil:
			event := string(dump(nil, out[0]))
			copies[out[0].MethodByName("Clone").Call(nil)[0]] = event
			if events = append(events, event); rewrite {
				m := c.newMessage()
				m.Set(out[0])
				c.rewrite(m, in[:n])
			}
		case errors.Is(err, codec.ErrBadMessage):
			header := reflect.ValueOf(err).Elem().FieldByName("Header")
			copies[header] = string(dump(nil, header))
			events = append(events, fmt.Sprintf("%s of %d bytes", badMessage, n))
			if c.framing == "" { // whose n may have an earlier frame's end
				events[len(events)-1] = badMessage
			}
		}
	}
	clear(in)
	for clone, was := range copies {
		if got := string(dump(nil, clone)); got != was {
			c.failf("a copy of %s\nbecame    %s", was, got)
		}
	}
	return events
}

func kindOf(err error) string {
	for _, kind := range []error{wire.ErrChecksum, codec.ErrTooLong, codec.ErrMalformed, io.ErrUnexpectedEOF} {
		if errors.Is(err, kind) {
			return kind.Error()
		}
	}
	return "refused"
}
