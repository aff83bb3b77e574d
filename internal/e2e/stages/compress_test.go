package stages_test

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/stages/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	gzipped = "Accept-Encoding: gzip"
	coded   = "Content-Encoding: gzip"
	plain   = "Content-Encoding:"
	varies  = "Vary: Accept-Encoding"
)

func text(body string, header ...string) http1.Response {
	return http1.Response{ContentType: "text/plain", Body: []byte(body), Header: fields(header...)}
}

func part(p http1.Part, body string, header ...string) http1.Response {
	r := text(body, header...)
	r.Part = p
	return r
}

func TestEveryKindOfRouteIsCompressed(t *testing.T) {
	eachKind(t, func(w world, path string) {
		c := w.web()
		for _, size := range []int{1024, 64<<10 - 3, 64 << 10, 64<<10 + 1, 128 << 10, 700_000} {
			body := prose(size)
			w.answers(text(body))
			c.Send(request("GET "+path, gzipped) + request("GET "+path) + request("GET "+path, gzipped))
			for i, r := range c.responses("GET", 3) {
				r.is(200, []string{coded, plain}[i%2], "Vary: Accept-Encoding, Origin")
				equal(w.t, "the body", strings.Trim(r.body, "\"\n"), body)
				equal(w.t, "whether it has shrunk", r.size < size/2, i != 1)
				if path == "/conn" && size <= 64<<10 {
					equal(w.t, "the length", r.ContentLength, int64(r.size))
				}
			}
		}
	})
}

func TestAcceptEncoding(t *testing.T) {
	simulate(t, func(w world) {
		w.answers(text(prose(2000)))
		c := w.open()
		for _, list := range []string{"gzip", "GZip", "x-gzip", "*", "br, gzip ; Q=0.5", "gzip, identity", "gzip;q=0.001, *;q=0", "br\r\nAccept-Encoding: gzip"} {
			c.ask("GET /", "Accept-Encoding: "+list).is(200, coded, varies)
		}
		for _, list := range []string{"", "br", "gzipped", "gzip;q=0", "gzip;q=0.000, *", "*;q=0", "gzip;q=0.5, identity", "gzip;q=x"} {
			c.ask("GET /", "Accept-Encoding: "+list).is(200, plain, varies)
		}
	})
}

func TestWhatIsCompressed(t *testing.T) {
	body := prose(2000)
	typed := func(contentType string) http1.Response {
		return http1.Response{ContentType: contentType, Body: []byte(body)}
	}
	status := func(status int, r http1.Response) http1.Response { r.Status = status; return r }
	const both, origin = "Vary: Accept-Encoding, Origin", "Vary: Origin"
	type expected struct {
		http1.Response
		fields []string
	}
	each(t, map[string]expected{
		"JSON":           {typed("Application/JSON; charset=utf-8"), []string{coded, both}},
		"a suffix":       {typed("image/svg+xml"), []string{coded, both}},
		"a listed type":  {typed("application/x-protobuf"), []string{coded, both}},
		"a field's type": {text(body, "Content-Type: image/png"), []string{plain, origin}},
		"no type":        {typed(""), []string{plain, origin}},
		"short":          {text(body[:1023], `ETag: "a"`), []string{plain, origin, `ETag: "a"`}},
		"noise":          {text(noise(2000), `ETag: "a"`), []string{plain, both, `ETag: "a"`}},
		"encoded":        {text(body, "Content-Encoding: br"), []string{"Content-Encoding: br", origin}},
		"no-transform":   {text(body, "Cache-Control: public, No-Transform"), []string{plain, origin}},
		"a digest":       {text(body, "Content-Digest: sha-256=:x:"), []string{plain, origin}},
		"a range":        {status(206, text(body, `ETag: "a"`)), []string{plain, both, `ETag: "a"`}},
		"an error":       {status(404, text(body)), []string{coded, both}},
		"a strong tag":   {text(body, `ETag: "a"`, "Content-Length: 2000", "Accept-Ranges: bytes"), []string{coded, `ETag: W/"a"`, "Accept-Ranges:"}},
		"a weak tag":     {text(body, `ETag: W/"a"`), []string{coded, `ETag: W/"a"`}},
		"any Vary":       {text(body, "Vary: *"), []string{coded, "Vary: *"}},
	}, func(w world, e expected) {
		w.answers(e.Response)
		c := w.web()
		for range 2 { // since the route's header must be as it was
			c.ask("GET /conn", gzipped).is(max(e.Status, 200), e.fields...).says(string(e.Body))
		}
	})
}

func TestResponsesWithNoBody(t *testing.T) {
	simulate(t, func(w world) {
		c := w.open()
		for _, r := range []http1.Response{text(prose(2000), `ETag: "a"`), text("", `ETag: "a"`, "Content-Length: 2000")} {
			w.answers(r)
			c.ask("HEAD /", gzipped).is(200, coded, varies, `ETag: W/"a"`, "Content-Length:")
			c.ask("HEAD /").is(200, plain, varies, `ETag: "a"`, "Content-Length: 2000")
		}
		w.answers(http1.Response{Status: 304, Header: fields(`ETag: "a"`)})
		c.ask("GET /", gzipped, `If-None-Match: W/"a"`).is(304, plain, varies, `ETag: W/"a"`)
		c.ask("GET /", gzipped, `If-None-Match: "a"`).is(304, plain, varies, `ETag: "a"`)
		w.answers(http1.Response{Status: 204, ContentType: "text/plain", Body: []byte(prose(2000))})
		c.ask("GET /", gzipped).is(204, plain, "Vary:")
		w.writes(part(http1.First, "a"), part(http1.Last, "b"))
		c.ask("HEAD /", gzipped).is(200, coded, varies)
	})
}

func TestHTTP10KeepsItsLength(t *testing.T) {
	simulate(t, func(w world) {
		for size, field := range map[int]string{2000: coded, 100_000: plain} {
			w.answers(text(prose(size)))
			c := w.open()
			c.Send("GET / HTTP/1.0\r\n" + gzipped + "\r\n\r\n")
			r := c.responses("GET", 1)[0].is(200, field, varies)
			equal(w.t, "the length", r.ContentLength, int64(r.size))
		}
	})
}

func TestStreamsOfAnyShape(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 1))
	simulate(t, func(w world) {
		c, source := w.web(), prose(150_000)+noise(50_000)
		for range 60 {
			var parts []http1.Response
			var whole string
			for range 2 + random.IntN(8) {
				size := random.IntN(1 + []int{0, 40, 5000, len(source)}[random.IntN(4)])
				piece := source[random.IntN(len(source)-size+1):][:size]
				parts, whole = append(parts, part(http1.More, piece)), whole+piece
			}
			last := &parts[len(parts)-1]
			parts[0].Part, last.Part, last.Header = http1.First, http1.Last, fields("Sum: 1")
			if len(whole) >= 1024 && random.IntN(2) == 0 {
				parts[0].Header = fields(fmt.Sprint("Content-Length: ", len(whole)))
			}
			w.writes(parts...)
			r := c.ask("GET /conn", gzipped).is(200, coded, "Content-Length:")
			r.says(whole)
			equal(w.t, "the trailer", r.Trailer.Get("Sum"), "1")
		}
	})
}

func TestAWrongLengthIsStillAnError(t *testing.T) {
	simulate(t, func(w world) {
		w.writes(text(prose(2000), "Content-Length: 2001"))
		w.web().ask("GET /conn", gzipped).is(500)
		w.writes(part(http1.First, "a", "Content-Length: 2000"), part(http1.Last, "b"))
		c := w.web()
		c.Send(request("GET /conn", gzipped))
		equal(w.t, "whether it has an end", strings.HasSuffix(c.Output(), "0\r\n\r\n"), false)
		c.ExpectEOF()
		w.logged("does not have the length")
	})
}

func TestALargeResponseIsWholeWhateverFollows(t *testing.T) {
	body := prose(3 << 20)
	each(t, map[string]func(world, fixture.Conn) error{
		"Close":      func(_ world, c fixture.Conn) error { c.Close(nil); return nil },
		"CloseWrite": func(_ world, c fixture.Conn) error { return c.CloseWrite() },
		"Finish":     func(_ world, c fixture.Conn) error { c.Finish(); return nil },
		"an error":   func(world, fixture.Conn) error { return errors.New("afterwards") },
		"a panic":    func(world, fixture.Conn) error { panic("afterwards") },
		"a second answer": func(w world, c fixture.Conn) error {
			if err := c.Write(text("again")); !errors.Is(err, loop.ErrAnswered) {
				w.t.Errorf("the second write gives %v", err)
			}
			c.Finish()
			return nil
		},
	}, func(w world, then func(world, fixture.Conn) error) {
		w.Route = func(c fixture.Conn, _ http1.Request) error {
			r := text(body)
			testkit.Must(w.t, c.Write(r))
			clear(r.Body) // which was only lent
			return then(w, c)
		}
		c := w.web()
		c.ask("GET /conn", gzipped).is(200, coded).says(body)
		c.ExpectEOF()
		equal(w.t, "the span", w.spans.only(w.t).failure, "")
	})
}

func TestASlowClientGetsAllOfALargeResponse(t *testing.T) {
	body := noise(5 << 20) // which is over max_write_buffer
	each(t, map[string]func(world, client){
		"past the timeout": func(w world, _ client) { w.Advance(90 * time.Second) },
		"in a shutdown":    func(w world, _ client) { w.Shutdown() },
		"after its FIN":    func(_ world, c client) { c.CloseWrite() },
	}, func(w world, meanwhile func(world, client)) {
		w.answers(text(body))
		c := w.web()
		c.Stall()
		c.Send(request("GET /reply", gzipped) + request("GET /conn", gzipped))
		meanwhile(w, c)
		c.Unstall()
		for _, r := range c.responses("GET", 2) {
			r.is(200, coded).says(body)
		}
	})
}

func TestAClientThatNeverReadsIsDropped(t *testing.T) {
	simulate(t, func(w world) {
		w.answers(text(noise(5 << 20)))
		c := w.web()
		c.Stall()
		c.Send(request("GET /conn", gzipped))
		w.Advance(5 * time.Minute)
		equal(w.t, "whether it was reset", c.Aborted(), true)
		equal(w.t, "the span's error", w.spans.only(w.t).failure, loop.ErrIdle.Error())
	})
}

func TestTheQueueHasTheOutputsLimit(t *testing.T) {
	simulate(t, func(w world) {
		var written int
		var failure error
		w.Route = func(c fixture.Conn, _ http1.Request) error {
			failure = c.Write(part(http1.First, ""))
			for ; failure == nil && written < 100; written++ {
				failure = c.Write(part(http1.More, strings.Repeat("x", 128<<10)))
			}
			return failure
		}
		c := w.web()
		c.Send(request("GET /conn", gzipped))
		if !errors.Is(failure, loop.ErrWriteOverflow) || written > 20 || !c.Aborted() {
			w.t.Errorf("after %d writes: %v", written, failure)
		}
	})
}

func TestAWriterIsStoppedByItsInputAndNotItsOutput(t *testing.T) {
	simulate(t, func(w world) {
		block, left, longest := strings.Repeat("x", 8<<10), 1000, 0
		w.Writable = func(c fixture.Conn) (err error) {
			for run := 1; left > 0 && c.Writable() && err == nil; run++ {
				longest, left = max(longest, run), left-1
				p := http1.More
				if left == 0 {
					p = http1.Last
				}
				err = c.Write(part(p, block))
			}
			return err
		}
		w.Route = func(c fixture.Conn, _ http1.Request) error {
			return errors.Join(c.Write(part(http1.First, "")), w.Writable(c))
		}
		w.web().ask("GET /conn", gzipped).is(200, coded).says(strings.Repeat(block, 1000))
		equal(w.t, "the most writes in a row", longest, 8)
	})
}

func TestEachEventArrivesAtOnce(t *testing.T) {
	events := make(chan string)
	s := listen(t, fixture.Config{Hooks: &fixture.Hooks{Std: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for event := range events {
			_, _ = io.WriteString(w, event)
			w.(http.Flusher).Flush()
		}
	}}})
	defer close(events)
	c := testkit.Dial(t, s.WebAddr())
	c.Send(request("GET /std", gzipped))
	events <- ": hello\n"
	r, err := http.ReadResponse(bufio.NewReader(c), nil)
	testkit.Must(t, err)
	z, err := gzip.NewReader(r.Body)
	testkit.Must(t, err)
	lines, want := bufio.NewReader(z), ": hello\n"
	for _, size := range []int{1, 300, 300, 20_000, 5, 0} {
		got, err := lines.ReadString('\n')
		testkit.Must(t, err)
		equal(t, "the event", got, want)
		want = "data: " + prose(size) + "\n"
		events <- want
	}
}

func TestFilesOnRealSockets(t *testing.T) {
	dir, body := t.TempDir(), prose(3<<20)
	s := listen(t, fixture.Config{Hooks: &fixture.Hooks{Std: func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"a"`)
		http.ServeFile(w, r, filepath.Join(dir, r.URL.RawQuery))
	}}})
	for name, field := range map[string]string{"a.html": coded, "a.png": plain} {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(body), 0o600))
		ask := func(fields ...string) response {
			c := testkit.Dial(t, s.WebAddr())
			c.Send(request("GET /std?"+name, append(fields, gzipped, "Connection: close")...))
			return readResponse(t, bufio.NewReader(strings.NewReader(c.Rest())), "GET")
		}
		r := ask().is(200, field)
		r.says(body)
		tag := r.Header.Get("ETag")
		ask("If-None-Match: "+tag).is(304, "ETag: "+tag)
		ask("Range: bytes=5-").is(206, plain).says(body[5:])
	}
}
