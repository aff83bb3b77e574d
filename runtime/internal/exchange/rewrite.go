package exchange

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A Rewrite is a request as middleware has left it.
type Rewrite struct {
	Method, Host, Target string
	Header, Trailers     map[string][]string
	PathValues           []httpmsg.Field // which no longer follow from the path
	Body                 []byte
}

// Rewritten returns a request for the route and the exchange of r, with the values of ctx, and
// otherwise as w says. Any goroutine may call it on a clone.
func (r Request) Rewritten(ctx context.Context, w *Rewrite) Request {
	all := &struct {
		head
		version httpmsg.Version
		body    Body
	}{head: *r.h, version: *r.h.Version}
	h := &all.head
	all.version.CutField, all.version.SeekField = cutSized, nil
	h.Head = httpmsg.Head{Version: &all.version, Method: w.Method, Length: int64(len(w.Body)), Close: h.Close}

	raw := append(append(make([]byte, 0, r.h.Fields.End+128), w.Host...), w.Target...)
	h.Host = httpmsg.Span{End: int32(len(w.Host))}
	h.SetTarget(raw, httpmsg.Span{Begin: h.Host.End, End: int32(len(raw))}) // one that no client could send is still readable
	h.Fields.Begin = int32(len(raw))
	if w.Host != "" { // which net/http keeps apart
		raw = appendSized(raw, "Host", w.Host)
	}
	raw = appendSorted(raw, w.Header)
	h.Fields.End = int32(len(raw))
	for _, f := range w.PathValues {
		raw = appendSized(raw, f.Name, f.Value)
	}

	all.body = Body{Trailers: appendSorted(nil, w.Trailers), data: w.Body, collected: true, pathValues: raw[h.Fields.End:]}
	h.body, h.values = &all.body, context.WithoutCancel(ctx)
	return Request{raw[:h.Fields.End], h}
}

// RewrittenPathValue returns one of [Rewrite.PathValues], or nil.
func (r Request) RewrittenPathValue(name string) []byte {
	if r.h.body == nil {
		return nil
	}
	for key, value, rest := cutSized(r.h.body.pathValues); key != nil; key, value, rest = cutSized(rest) {
		if string(key) == name {
			return value
		}
	}
	return nil
}

func appendSorted(dst []byte, fields map[string][]string) []byte {
	names := make([]string, 0, 32) // on the stack
	for name := range fields {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		for _, value := range fields[name] {
			dst = appendSized(dst, name, value)
		}
	}
	return dst
}

// appendSized puts its length before the name and the value, so that they may have any byte.
func appendSized(dst []byte, name, value string) []byte {
	dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(name))), name...)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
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
