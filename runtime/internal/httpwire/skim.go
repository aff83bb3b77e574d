package httpwire

import "github.com/loopgen/loopgen/runtime/internal/httpmsg"

// skim takes the lines that a search finds, and reports whether the head ends after them. It
// leaves any other to the scanner, which would come to the same result for these too.
func (c *Conn) skim(h *httpmsg.Head, in []byte) (whole bool, err error) {
	if len(in) < len("GET /"+lineEnding) {
		return false, nil
	}
	f := found{next: c.lines.begin}
	var method string
	if f.next == 0 {
		if method = commonMethod(in); method == "" {
			return false, nil
		}
		f.target.Begin = int32(len(method) + 1)
	}
	for {
		f.traits = c.traits
		if hasVectors {
			findByVector(in, &f)
		} else {
			findByWord(in, &f)
		}
		c.traits = f.traits
		if f.field == 0 {
			break
		}
		if err = c.named(h, in[f.field:f.colon], in[f.colon+1:f.next-2], f.colon+1); err != nil {
			break
		}
		f.field = 0
	}
	if f.target.End > 0 {
		h.Method, h.Version, h.Fields.Begin = method, &version11, f.target.End+int32(len(lineEnding))
		h.SetPlainTarget(f.target, f.pathEnd)
	}
	if f.host.End > 0 {
		h.Host = f.host
	}
	h.NoteNames(f.names)
	c.lines = lineScanner{f.next, f.next}
	if end := int(f.next) + 2; err == nil && end <= len(in) && string(in[f.next:end]) == "\r\n" {
		h.Fields.End = int32(end)
		return true, c.check(h)
	}
	return false, err
}

// commonMethod returns that of a request line with a path, or "" if it is a rare one.
func commonMethod(line []byte) string {
	switch line := line[:8]; {
	case string(line[:5]) == "GET /":
		return "GET"
	case string(line[:6]) == "POST /":
		return "POST"
	case string(line[:5]) == "PUT /":
		return "PUT"
	case string(line[:7]) == "PATCH /":
		return "PATCH"
	case string(line) == "DELETE /":
		return "DELETE"
	}
	return ""
}
