package httpwire

import (
	"strconv"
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

// Plain reports whether r is the commonest response: a whole 200 with no Header.
func (c *Conn) Plain(r *httpmsg.Response) bool {
	return (r.Status == 200 || r.Status == 0) && len(r.Header) == 0 && r.Part == httpmsg.Whole && !c.Begun() && !c.is(http10|headMethod|connectMethod)
}

// AppendPlain is Plan and AppendFinal for a response that is [Conn.Plain] and not the last, with
// a head that is built once in a second of Unix time. It returns nil if it has no room for that head.
func AppendPlain(dst []byte, r *httpmsg.Response, second int64) []byte {
	slot := &plainHeads[uint(len(r.ContentType))%uint(len(plainHeads))]
	head := slot.Load()
	if head == nil || head.second != second {
		if len(r.ContentType) > maxPlainType {
			return nil
		}
		head = newPlainHead(r.ContentType, second)
		slot.Store(head)
	} else if head.contentType != r.ContentType {
		return nil
	}
	dst = append(dst, head.text...)
	const zero = '0'
	switch n := uint32(len(r.Body)); { // which is quicker than strconv
	case len(r.Body) >= 1000:
		dst = append(strconv.AppendInt(dst, int64(len(r.Body)), 10), "\r\n\r\n"...)
	case n >= 100:
		dst = append(dst, zero+byte(n/100), zero+byte(n/10%10), zero+byte(n%10), '\r', '\n', '\r', '\n')
	case n >= 10:
		dst = append(dst, zero+byte(n/10), zero+byte(n%10), '\r', '\n', '\r', '\n')
	default:
		dst = append(dst, zero+byte(n), '\r', '\n', '\r', '\n')
	}
	return append(dst, r.Body...)
}

func newPlainHead(contentType string, second int64) *plainHead {
	text := appendDate(appendStatus(make([]byte, 0, 128), 200, false), time.Unix(second, 0))
	if contentType != "" {
		text = appendValue(append(text, "Content-Type: "...), contentType)
	}
	return &plainHead{second, contentType, append(text, "Content-Length: "...)}
}
