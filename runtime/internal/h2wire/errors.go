package h2wire

import "fmt"

// A Code says why a stream or a connection has ended.
type Code uint32

// The codes of RFC 9113, section 7.
const (
	NoError Code = iota
	ProtocolError
	InternalError
	FlowControlError
	SettingsTimeout
	StreamClosed
	FrameSizeError
	RefusedStream
	Cancel
	CompressionError
	ConnectError
	EnhanceYourCalm
	InadequateSecurity
	HTTP11Required
)

var codeNames = [...]string{
	"NO_ERROR", "PROTOCOL_ERROR", "INTERNAL_ERROR", "FLOW_CONTROL_ERROR", "SETTINGS_TIMEOUT", "STREAM_CLOSED", "FRAME_SIZE_ERROR",
	"REFUSED_STREAM", "CANCEL", "COMPRESSION_ERROR", "CONNECT_ERROR", "ENHANCE_YOUR_CALM", "INADEQUATE_SECURITY", "HTTP_1_1_REQUIRED",
}

func (c Code) String() string {
	if c < Code(len(codeNames)) {
		return codeNames[c]
	}
	return fmt.Sprintf("code %#x", uint32(c))
}

// An Error is a client's mistake. It never quotes the client.
type Error struct {
	Code   Code
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("http2: %s (%v)", e.Reason, e.Code) }

// These end the connection.
var (
	errPreface       = &Error{ProtocolError, "the connection does not begin with the preface and SETTINGS"}
	errLargeFrame    = &Error{FrameSizeError, "a frame is over 16 KiB"}
	errFrameSize     = &Error{FrameSizeError, "a frame has the wrong size for its type"}
	errNeedsStream   = &Error{ProtocolError, "a frame is for a stream that the client has not opened"}
	errHasStream     = &Error{ProtocolError, "a frame of the connection names a stream"}
	errStreamID      = &Error{ProtocolError, "the id of a new stream must be odd, and above those before"}
	errPadding       = &Error{ProtocolError, "a frame has more padding than payload"}
	errPush          = &Error{ProtocolError, "a client cannot push"}
	errContinuation  = &Error{ProtocolError, "CONTINUATION must follow HEADERS of its stream, with nothing between"}
	errSetting       = &Error{ProtocolError, "a setting is out of range"}
	errCompression   = &Error{CompressionError, "a block of fields cannot be decoded"}
	errLargeBlock    = &Error{EnhanceYourCalm, "a block of fields is far over max_header"}
	errContinuations = &Error{EnhanceYourCalm, "too many CONTINUATION frames"}
	errUnread        = &Error{EnhanceYourCalm, "the client does not read the answers to its frames"}
)

// These end the connection or one stream, whichever the frame is for.
var (
	errZeroIncrement = &Error{ProtocolError, "a WINDOW_UPDATE of 0"}
	errLargeWindow   = &Error{FlowControlError, "a window is over 2 GiB"}
	errOwnParent     = &Error{ProtocolError, "a stream depends on itself"}
)

// These end one stream.
var (
	errOverWindow    = &Error{FlowControlError, "more data than the window allows"}
	errClosed        = &Error{StreamClosed, "a frame after the end of the request"}
	errRefused       = &Error{RefusedStream, "max_streams is reached"}
	errLength        = &Error{ProtocolError, "the body does not have the length that content-length gives"}
	errField         = &Error{ProtocolError, "a malformed field"}
	errPseudo        = &Error{ProtocolError, "a pseudo-header is missing, repeated, unknown or out of place"}
	errHopByHop      = &Error{ProtocolError, "a field that is specific to a connection"}
	errOpenTrailers  = &Error{ProtocolError, "trailers do not end the stream"}
	errLargeTrailers = &Error{EnhanceYourCalm, "the trailers are over max_header"}
)
