package compress

import (
	"cmp"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// maxWhole is the longest body that is compressed at once, and so keeps a Content-Length.
const maxWhole = 64 << 10

// facts are what a response's head says about its body.
type facts struct {
	contentType string
	length      int64 // -1 if it is not known
	fixed       bool  // it has to be sent as it is
}

func factsOf(r *httpmsg.Response, isHEAD bool) facts {
	given, err := httpmsg.Inspect(r.Header)
	f := facts{contentType: r.ContentType, length: given.Length, fixed: err != nil} // the codec reports the mistake
	for _, field := range r.Header {
		switch {
		case httpmsg.EqualFold(field.Name, "Content-Type"):
			f.contentType = field.Value
		case httpmsg.EqualFold(field.Name, "Cache-Control"):
			f.fixed = f.fixed || httpmsg.HasToken(field.Value, "no-transform")
		case isAmong(field.Name, "Content-Encoding", "Content-Digest", "Repr-Digest", "Digest", "Content-MD5"):
			f.fixed = true
		}
	}
	size, whole := int64(len(r.Body)), r.Part == httpmsg.Whole
	switch {
	case f.length < 0 && whole && (size > 0 || !isHEAD):
		f.length = size
	case f.length >= 0 && !isHEAD && r.Status != 304 && (size > f.length || whole && size < f.length):
		f.fixed = true // as above
	}
	return f
}

// begin decides about a response, by its head.
func (c *coder) begin(r *httpmsg.Response) error {
	request, status := c.x.Head(), cmp.Or(r.Status, 200)
	isHEAD := request.Method == "HEAD"
	f := factsOf(r, isHEAD)
	switch {
	case f.fixed || status < 200 || status > 999 || status == 204 || status == 205:
		return nil
	case status == 304: // which stands for the response that the client has, and may not say its type
		c.rewrite(r, false, c.accepted && c.hasWeakTag)
		return nil
	case !c.settings.takes(f.contentType) || status != 206 && f.length >= 0 && f.length < c.settings.minSize():
		return nil
	}
	atOnce := r.Part == httpmsg.Whole && f.length <= maxWhole
	// Where only a close could end the body, a client would not notice one that is cut short.
	coded := c.accepted && status != 206 && (atOnce || request.Version.MarksEnd)
	switch {
	case !coded:
	case isHEAD && r.Part == httpmsg.Whole:
		coded, r.Body = f.length >= 0, nil
	case isHEAD:
	case atOnce:
		coded = c.codeWhole(r)
	default:
		if err := c.beginStream(r, f.length); err != nil {
			return err
		}
	}
	c.rewrite(r, coded, coded)
	return nil
}

// rewrite gives r a header of its own, since the handler's may be shared.
func (c *coder) rewrite(r *httpmsg.Response, coded, weaken bool) {
	header := c.header[:0]
	for _, f := range r.Header {
		if coded && isAmong(f.Name, "Content-Length", "Accept-Ranges") {
			continue
		}
		if weaken && httpmsg.EqualFold(f.Name, "ETag") && !strings.HasPrefix(f.Value, "W/") {
			f.Value = "W/" + f.Value
		}
		header = append(header, f)
	}
	if coded {
		header = append(header, httpmsg.Field{Name: "Content-Encoding", Value: "gzip"})
	}
	r.Header = append(header, httpmsg.Field{Name: "Vary", Value: "Accept-Encoding"})
	if cap(r.Header) <= exchange.KeptFields {
		c.header = r.Header
	}
}
