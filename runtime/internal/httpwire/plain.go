package httpwire

import (
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A plainHead is all that comes before the length of a 200 with no fields of its own.
type plainHead struct {
	second      int64
	contentType string
	text        []byte
}

// plainHeads has one for each of the first content types of a second, by their lengths.
var plainHeads [32]atomic.Pointer[plainHead]

const maxPlainType = 128

// AppendPlain is Plan and AppendFinal for the commonest response, whose head is built once
// a second: a whole 200 with no Header, which the caller knows is not the last. It returns
// nil for any other.
func (c *Conn) AppendPlain(dst []byte, r *httpmsg.Response, now time.Time) []byte {
	if r.Status != 200 && r.Status != 0 || len(r.Header) > 0 || r.Part != httpmsg.Whole || c.Begun() || c.is(http10|headMethod|connectMethod) {
		return nil
	}
	slot, second := &plainHeads[len(r.ContentType)%len(plainHeads)], now.Unix()
	head := slot.Load()
	switch {
	case head != nil && head.second == second:
		if head.contentType != r.ContentType {
			return nil
		}
	case len(r.ContentType) > maxPlainType:
		return nil
	default:
		head = newPlainHead(r.ContentType, now)
		slot.Store(head)
	}
	c.framing = complete
	dst = append(dst, head.text...)
	dst = strconv.AppendInt(dst, int64(len(r.Body)), 10)
	return append(append(dst, '\r', '\n', '\r', '\n'), r.Body...)
}

func newPlainHead(contentType string, now time.Time) *plainHead {
	text := appendDate(appendStatus(make([]byte, 0, 128), 200, false), now)
	if contentType != "" {
		text = appendValue(append(text, "Content-Type: "...), contentType)
	}
	return &plainHead{now.Unix(), strings.Clone(contentType), append(text, "Content-Length: "...)}
}
