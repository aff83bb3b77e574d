// Package compress implements codec: compress, which gzips responses.
//
// It acts on whatever response the request gets, after every OnWrite has seen that. A
// request that an earlier stage refuses never reaches it, and nor does malformed input.
//
// A response is gzipped if Accept-Encoding gives gzip a weight above 0, and no less than
// that of identity. The types are text/*, JSON, XML, YAML, TOML, JavaScript, WebAssembly,
// and raw fonts and bitmaps.
//
//   - A whole response of up to 64 KiB is sent with its new Content-Length, or as it was if
//     gzip does not shorten it.
//   - A larger one, or a stream, is chunked, and for HTTP/1.0 not compressed. Each part can
//     be read as soon as it arrives, so server-sent events work. MinSize does not apply to
//     a stream of unknown length.
//   - A response to HEAD gets the fields of a compressed one, with no length.
//   - A 204, 206 or 304 is not compressed.
//   - One of another type or none, or with Content-Encoding, Cache-Control: no-transform or
//     a digest, is left alone. Such a file still goes out by sendfile.
//
// A response that could be compressed gets Vary: Accept-Encoding. One that is compressed
// loses Accept-Ranges, and its ETag becomes weak, so compare If-None-Match weakly, as
// http.ServeContent does.
//
// A connection that has compressed 64 KiB waits for the loop's next turn, and is not
// Writable meanwhile. What is written beyond that is copied and waits too, within
// max_write_buffer and max_buffered. Between its parts, a stream keeps 4 KiB and no
// compressor.
package compress

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/stagerule"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Compress is codec: compress. One serves all the connections of a server.
type Compress struct {
	// Level is from 1, the fastest, to 6; 0 for 1. Those above would hold the loop too long.
	Level int `loopgen:"min=1,max=6"`
	// MinSize is the shortest body that is compressed; 0 for 1 KiB.
	MinSize int `loopgen:"min=1"`
	// Types are media types to compress beside text, JSON, XML and the like.
	Types []string
}

// Prepare checks the settings. Generated code calls it once they are set.
func (s *Compress) Prepare() error {
	s.Types = stagerule.Split(strings.Join(s.Types, ","))
	for i, t := range s.Types {
		if err := stagerule.CheckMediaTypes(t); err != nil {
			return fmt.Errorf("item %d of types: %w", i+1, err)
		}
	}
	return nil
}

// OnMessage notes what the client accepts, for whatever response the request gets.
func (s *Compress) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (http1.Request, error) {
	x := exchange.Request(r).Exchange()
	if x == nil {
		return r, exchange.ErrStale
	}
	if r.Method() == "CONNECT" || x.Call() != exchange.NoCall { // gRPC compresses each message by itself
		return r, nil
	}
	c, ok := x.LastCoder().(*coder)
	if !ok {
		c = &coder{x: x}
	}
	var wish wish
	c.settings, c.hasWeakTag = s, false
	for value := range r.HeaderValues("Accept-Encoding") {
		wish.read(value)
	}
	for value := range r.HeaderValues("If-None-Match") {
		c.hasWeakTag = c.hasWeakTag || bytes.Contains(value, []byte(`W/"`))
	}
	c.accepted = wish.prefersGzip()
	x.UseCoder(c)
	return r, nil
}

func (s *Compress) level() int     { return cmp.Or(s.Level, 1) }
func (s *Compress) minSize() int64 { return int64(cmp.Or(s.MinSize, 1<<10)) }

// A wish is what Accept-Encoding says.
type wish struct{ gzip, identity, others weight }

type weight struct {
	q     float64
	given bool
}

func (w *wish) read(list []byte) {
	for item := range bytes.SplitSeq(list, []byte(",")) {
		name, parameter, _ := bytes.Cut(item, []byte(";"))
		switch name = httpmsg.Trim(name); {
		case httpmsg.EqualFold(name, "gzip"), httpmsg.EqualFold(name, "x-gzip") && !w.gzip.given:
			w.gzip = weightOf(parameter)
		case httpmsg.EqualFold(name, "identity"):
			w.identity = weightOf(parameter)
		case string(name) == "*":
			w.others = weightOf(parameter)
		}
	}
}

// weightOf takes a q that it cannot read for 0, since any client can take a plain body.
func weightOf(parameter []byte) weight {
	name, value, _ := bytes.Cut(parameter, []byte("="))
	if !httpmsg.EqualFold(httpmsg.Trim(name), "q") {
		return weight{1, true}
	}
	q, _ := strconv.ParseFloat(string(httpmsg.Trim(value)), 64)
	return weight{q, true}
}

func (w *wish) prefersGzip() bool {
	gzip := cmp.Or(w.gzip, w.others).q
	return gzip > 0 && gzip >= cmp.Or(w.identity, w.others).q
}

// usualTypes are those that compress well and have no text/ or suffix to say so.
var usualTypes = [...]string{
	"application/json", "application/javascript", "application/x-javascript", "application/xml", "application/x-ndjson",
	"application/jsonl", "application/json-seq", "application/yaml", "application/toml", "application/wasm",
	"font/otf", "font/ttf", "image/bmp", "image/x-icon", "image/vnd.microsoft.icon",
}

func (s *Compress) takes(contentType string) bool {
	media, _, _ := strings.Cut(contentType, ";")
	media = httpmsg.Trim(media)
	kind, _, _ := strings.Cut(media, "/")
	_, suffix, _ := strings.Cut(media, "+")
	return httpmsg.EqualFold(kind, "text") || isAmong(media, usualTypes[:]...) || isAmong(suffix, "json", "xml", "yaml") || isAmong(media, s.Types...)
}

func isAmong(text string, names ...string) bool {
	for _, name := range names {
		if httpmsg.EqualFold(text, name) {
			return true
		}
	}
	return false
}
