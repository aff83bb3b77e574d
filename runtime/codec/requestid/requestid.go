// Package requestid implements codec: request_id. Programs read the id with
// [http1.Request.ID] or [http1.RequestID].
//
// It acts on whatever response the request gets, after every OnWrite has seen that. A
// request that an earlier stage refuses never reaches it, and nor does malformed input. The
// id replaces a route's own field of that name, and is in the access log and in the log
// line of an error or a panic.
//
// An incoming id is kept if it has 1 to 128 characters, all of them ASCII letters, digits
// or among -_.:=+/;|@. Otherwise the id is a random UUID.
package requestid

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"unsafe"

	"github.com/loopgen/loopgen/internal/stagerule"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	maxIncoming = 128
)

// RequestID is codec: request_id. One serves all the connections of a server.
type RequestID struct {
	// Header is the field of the request and of the response; "" for X-Request-Id.
	Header string
	// IgnoreIncoming makes a new id even for a request that has one.
	IgnoreIncoming bool
}

// Prepare checks the settings. Generated code calls it once they are set.
func (s *RequestID) Prepare() error {
	if err := stagerule.CheckIDField(s.Header); err != nil {
		return fmt.Errorf("header: %w", err)
	}
	return nil
}

// An identified is a context and the text of its id, in one allocation.
type identified struct {
	exchange.Identified
	text [48]byte
}

// OnMessage gives the request its id, unless it has one from another such stage.
func (s *RequestID) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (http1.Request, error) {
	x := exchange.Request(r).Exchange()
	if x == nil {
		return r, exchange.ErrStale
	}
	name, id := cmp.Or(s.Header, "X-Request-Id"), r.ID()
	if id == "" {
		ctx := new(identified)
		text := ctx.text[:0]
		if sent := r.Header(name); !s.IgnoreIncoming && isSane(sent) {
			text = append(text, sent...)
		} else {
			text = appendUUID(text)
		}
		id = unsafe.String(&text[0], len(text)) // which is never written again
		ctx.Context, ctx.ID = r.Values(), id
		r.SetValues(&ctx.Identified)
	}
	x.SetField(name, id)
	return r, nil
}

// isSane takes UUIDs, base64 and the ids of the usual load balancers, and nothing that
// has to be escaped in a field, in JSON or in a page.
func isSane(id []byte) bool {
	for _, b := range id {
		if b|0x20-'a' > 'z'-'a' && b-'0' > 9 && strings.IndexByte("-_.:=+/;|@", b) < 0 {
			return false
		}
	}
	return len(id) > 0 && len(id) <= maxIncoming
}

// appendUUID appends one of version 4.
func appendUUID(dst []byte) []byte {
	var u [16]byte
	binary.LittleEndian.PutUint64(u[:], rand.Uint64())
	binary.LittleEndian.PutUint64(u[8:], rand.Uint64())
	u[6], u[8] = u[6]&0x0f|0x40, u[8]&0x3f|0x80
	dst = hex.AppendEncode(dst, u[:4])
	for _, group := range [...][]byte{u[4:6], u[6:8], u[8:10], u[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return dst
}
