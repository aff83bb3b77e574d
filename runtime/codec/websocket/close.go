package websocket

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Code says why a connection closes. An application's own are 4000 to 4999.
type Code uint16

// The codes of RFC 6455 and of IANA's registry.
const (
	NormalClosure      Code = 1000
	GoingAway          Code = 1001
	ProtocolError      Code = 1002
	UnsupportedData    Code = 1003
	NoStatus           Code = 1005 // stands for a Close frame with no code
	AbnormalClosure    Code = 1006 // stands for no Close frame at all, and cannot be sent
	InvalidPayload     Code = 1007
	PolicyViolation    Code = 1008
	MessageTooBig      Code = 1009
	MandatoryExtension Code = 1010
	InternalError      Code = 1011
	ServiceRestart     Code = 1012
	TryAgainLater      Code = 1013
	BadGateway         Code = 1014
)

// valid reports whether a frame may carry the code.
func (c Code) valid() bool {
	return c >= NormalClosure && c <= UnsupportedData || c >= InvalidPayload && c <= BadGateway || c >= 3000 && c <= 4999
}

// A CloseError is a Close frame. A handler sends one by returning it, or by giving it
// to Conn.Close. It is OnClose's cause when the peer closes, even normally.
//
// A close with no cause is sent as [NormalClosure]. Any other error keeps its text on
// the server, and is sent as [GoingAway] if it is [loop.ErrIdle] or [loop.ErrShutdown],
// [TryAgainLater] if it is [loop.ErrFull] or [loop.ErrOverBudget], and otherwise
// [InternalError].
type CloseError struct {
	Code     Code   // 0 for NormalClosure
	Reason   string // of which up to 123 bytes are sent
	FromPeer bool   // the peer closed first
}

func (e *CloseError) Error() string {
	text := "websocket: close " + strconv.Itoa(int(cmp.Or(e.Code, NormalClosure)))
	if e.FromPeer {
		text += " from the peer"
	}
	if e.Reason != "" {
		text += ": " + strconv.Quote(e.Reason)
	}
	return text
}

var (
	errReserved   = &CloseError{Code: ProtocolError, Reason: "a reserved bit is set"}
	errOpcode     = &CloseError{Code: ProtocolError, Reason: "unknown opcode"}
	errUnmasked   = &CloseError{Code: ProtocolError, Reason: "a client's frames must be masked"}
	errControl    = &CloseError{Code: ProtocolError, Reason: "a control frame must be final, and of up to 125 bytes"}
	errLength     = &CloseError{Code: ProtocolError, Reason: "a length must be in its shortest form, and below 2^63"}
	errNoMessage  = &CloseError{Code: ProtocolError, Reason: "there is no message to continue"}
	errUnfinished = &CloseError{Code: ProtocolError, Reason: "the last message is unfinished"}
	errCode       = &CloseError{Code: ProtocolError, Reason: "invalid close code"}
	errUTF8       = &CloseError{Code: InvalidPayload, Reason: "the text is not UTF-8"}
	errTooBig     = &CloseError{Code: MessageTooBig, Reason: "the message is too big"}
	errGoingAway  = &CloseError{Code: GoingAway, Reason: "the server is shutting down"}
	errHungUp     = &CloseError{Code: AbnormalClosure, FromPeer: true}
)

// explain returns what to tell the peer of a cause, and whether that is all there is
// to say about it.
func explain(cause error) (code Code, reason string, expected bool) {
	if _, panicked := errors.AsType[*loop.PanicError](cause); panicked {
		return InternalError, "", false
	}
	if e, _ := errors.AsType[*CloseError](cause); e != nil {
		if code := cmp.Or(e.Code, NormalClosure); code.valid() || code == NoStatus {
			return code, e.Reason, true
		}
	}
	switch _, undecodable := errors.AsType[*loop.DecodeError](cause); {
	case cause == nil:
		return NormalClosure, "", true
	case errors.Is(cause, loop.ErrReadOverflow):
		return errTooBig.Code, errTooBig.Reason, true
	case errors.Is(cause, loop.ErrOverBudget): // the runtime has logged an eviction
		return TryAgainLater, "", undecodable
	case undecodable:
		return InvalidPayload, "", true
	case errors.Is(cause, loop.ErrIdle), errors.Is(cause, loop.ErrShutdown):
		return GoingAway, "", true
	case errors.Is(cause, loop.ErrFull):
		return TryAgainLater, "", false
	}
	return InternalError, "", false
}

func appendClose(dst []byte, cause error) []byte {
	code, reason, _ := explain(cause)
	if code == NoStatus {
		return appendFrame(dst, opClose, nil)
	}
	text := []byte(strings.ToValidUTF8(reason, "\uFFFD"))
	text = text[:min(len(text), maxControl-2)]
	return appendFrame(dst, opClose, append(binary.BigEndian.AppendUint16(nil, uint16(code)), text[:wholeRunes(text)]...))
}

// farewell is for a close that does not wait for the peer's Close frame.
func (c *Codec) farewell(dst []byte, cause error) []byte {
	if c.state == closing {
		return dst
	}
	return appendClose(dst, cause)
}

// beginClose sends a Close frame, and discards all but the answer for a while. The
// close that follows has the listener's patience with a peer that is still reading.
func (c *Codec) beginClose(cause error, patience time.Duration) {
	c.send(appendClose(nil, cause))
	c.state, c.extra().cause = closing, cause
	gen.ScopeOf(c.conn).Discard(len(c.extras.joined), cause)
	c.forgetMessage()
	c.timer.Reset(patience)
}

func (c *Codec) closeTimeout() time.Duration { return cmp.Or(c.CloseTimeout, 5*time.Second) }

// peerCloses handles a Close frame, be it the first or the answer.
func (c *Codec) peerCloses(payload []byte) error {
	if c.state != closing {
		e := &CloseError{Code: NoStatus, FromPeer: true}
		if len(payload) >= 2 {
			e.Code, e.Reason = Code(binary.BigEndian.Uint16(payload)), string(payload[2:])
		}
		switch {
		case len(payload) > 0 && !e.Code.valid():
			return errCode
		case !utf8.ValidString(e.Reason):
			return errUTF8
		}
		c.beginClose(e, c.closeTimeout())
	}
	c.conn.Close(c.extras.cause)
	return nil
}

// OnError closes with an error that no later handler has handled: see [CloseError].
// It logs one that the peer is not told the whole of.
func (c *Codec) OnError(conn loop.Conn[[]byte], err error) error {
	undecodable, isDecode := err.(*loop.DecodeError) //nolint:errorlint // the runtime closes only for these unwrapped
	_, panicked := err.(*loop.PanicError)            //nolint:errorlint // as above
	switch {
	case isDecode && undecodable.Err == io.ErrUnexpectedEOF: //nolint:errorlint // the runtime's own, inside a frame
		return c.OnEOF(conn)
	case (isDecode || panicked) && c.state == closing:
		conn.Close(c.extras.cause)
	case isDecode || panicked: // the runtime closes, with the farewell
	case c.state == closing && errors.Is(err, loop.ErrClosed): // a write that came too late
	default:
		if _, _, expected := explain(err); !expected {
			conn.Report("websocket handler failed", err)
		}
		if c.state != closing {
			c.beginClose(err, c.closeTimeout())
		}
	}
	return nil
}

// OnEOF closes with [AbnormalClosure], unless a close was under way.
func (c *Codec) OnEOF(conn loop.Conn[[]byte]) error {
	if c.state != closing {
		c.state, c.extra().cause = closing, errHungUp
	}
	conn.Close(c.extras.cause)
	return nil
}
