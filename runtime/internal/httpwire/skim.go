package httpwire

import (
	"bytes"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// The functions here take the lines that are whole and ordinary, as nearly all are. They
// leave any other to the scanner, which would come to the same result for these too.

// skimRequestLine takes one of HTTP/1.1 with a common method and a plain path.
func (c *Conn) skimRequestLine(h *httpmsg.Head, in []byte) {
	const ending = " HTTP/1.1\r\n"
	if len(in) < len("GET /"+ending) {
		return
	}
	var method string
	switch {
	case string(in[:5]) == "GET /":
		method = "GET"
	case string(in[:6]) == "POST /":
		method = "POST"
	default:
		return
	}
	begin := len(method) + 1
	path := httpmsg.ScanPath(in, begin)
	end := path.End
	if end < len(in) && in[end] == '?' {
		end = NextControl(in, end) - len(" HTTP/1.1")
		if end <= path.End || bytes.IndexByte(in[path.End:end], ' ') >= 0 {
			return
		}
	}
	next := end + len(ending)
	if next > len(in) || string(in[end:next]) != ending {
		return
	}
	h.Method, h.Version, h.Fields.Begin = method, &version11, int32(next)
	h.SetPath(httpmsg.Span{Begin: int32(begin), End: int32(end)}, path)
	c.lines = lineScanner{int32(next), int32(next)}
}

// skim takes fields, which come after a request line.
func (c *Conn) skim(h *httpmsg.Head, in []byte) error {
	for {
		begin := c.lines.begin
		f := found{next: begin}
		findFields(in, &f)
		c.lines = lineScanner{f.next, f.next}
		h.NoteNames(f.names)
		for i := range f.n {
			line := &f.lines[i]
			if err := c.named(h, in[line.begin:line.colon], in[line.colon+1:line.end], line.colon+1); err != nil {
				return err
			}
			begin = line.end + 2
		}
		if begin < f.next {
			c.traits |= foldable
		}
		if f.n < maxFound {
			return nil
		}
	}
}
