package exchange

import (
	"context"
	"encoding/binary"
	"iter"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A Rewrite is a request as middleware has left it.
type Rewrite struct {
	Method, Host, Target string
	Header, Trailers     iter.Seq2[string, string]
	PathValues           map[string]string // which no longer follow from the path
	Body                 []byte
	Values               context.Context
}

// Rewritten returns a request for the route and the exchange of r, and otherwise as w says.
// Any goroutine may call it on a clone.
func (r Request) Rewritten(w Rewrite) Request {
	h, version := *r.h, *r.h.Version
	version.CutField = cutSized
	h.Head = httpmsg.Head{Version: &version, Method: w.Method, Length: int64(len(w.Body)), Close: h.Close}

	raw := append(append(make([]byte, 0, r.h.Fields.End+64), w.Host...), w.Target...)
	h.Host = httpmsg.Span{End: int32(len(w.Host))}
	h.SetTarget(raw, httpmsg.Span{Begin: h.Host.End, End: int32(len(raw))}) // one that no client could send is still readable
	h.Fields.Begin = int32(len(raw))
	raw = appendSized(raw, w.Header)
	h.Fields.End = int32(len(raw))

	h.body = &Body{Trailers: appendSized(nil, w.Trailers), data: w.Body, collected: true, pathValues: w.PathValues}
	h.values = context.WithoutCancel(w.Values)
	return Request{raw, &h}
}

// PathValues returns those of a request that was rewritten, or else nil.
func (r Request) PathValues() map[string]string {
	if r.h.body == nil {
		return nil
	}
	return r.h.body.pathValues
}

// appendSized puts its length before each name and value, so that they may have any byte.
func appendSized(dst []byte, fields iter.Seq2[string, string]) []byte {
	for name, value := range fields {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(name))), name...)
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
	}
	return dst
}

func cutSized(fields []byte) (name, value, rest []byte) {
	if len(fields) == 0 {
		return nil, nil, nil
	}
	name, rest = cutText(fields)
	value, rest = cutText(rest)
	return name, value, rest
}

func cutText(b []byte) (text, rest []byte) {
	end := 4 + binary.LittleEndian.Uint32(b)
	return b[4:end:end], b[end:]
}
