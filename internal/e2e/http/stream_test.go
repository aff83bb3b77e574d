package http_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/http/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen/httpgen"
)

// A follower is a Stream that notes its calls, and asks for nothing unless pulled.
type follower struct {
	t       *testing.T
	conn    fixture.Conn
	request http1.Request
	calls   []string
}

func follow(w world) *follower {
	f := &follower{t: w.t}
	w.Route = func(c fixture.Conn, r http1.Request) error {
		f.conn, f.request = c, r.Clone()
		return httpgen.Attach(f.request, f)
	}
	return f
}

func (f *follower) Body(data []byte, last bool) (bool, error) {
	f.calls = append(f.calls, fmt.Sprintf("Body %s %v", data, last))
	return false, nil
}
func (f *follower) Writable()     { f.calls = append(f.calls, "Writable") }
func (f *follower) End(err error) { f.calls = append(f.calls, fmt.Sprint("End ", err)) }

func (f *follower) do(step func()) {
	synctest.Wait()
	testkit.Must(f.t, f.conn.Ref().Do(func(fixture.Conn) { step() }))
	synctest.Wait()
}

func (f *follower) pull()                  { f.do(func() { httpgen.Pull(f.request) }) }
func (f *follower) write(r http1.Response) { f.do(func() { _ = f.conn.Write(r) }) }

func (f *follower) saw(want ...string) {
	f.t.Helper()
	synctest.Wait()
	equal(f.t, "the calls", strings.Join(f.calls, "; "), strings.Join(want, "; "))
	f.calls = nil
}

func TestAStreamGetsWhatItPulls(t *testing.T) {
	simulate(t, func(w world) {
		f, c := follow(w), w.web()
		c.Send(request("POST /hook", "Guard: hook", chunked, expect100))
		w.after(time.Hour, c)
		f.pull()
		c.gets("100")
		c.Send(chunks("a", "b"))
		f.saw("Body a false")
		w.after(time.Hour, c)
		f.pull()
		f.pull()
		f.saw("Body b false", "Body  true")
		c.CloseWrite()
		c.Stall()
		f.write(part(http1.First, xs(100<<10)))
		c.Unstall()
		f.write(part(http1.Last, ""))
		f.saw("Writable", "End <nil>")
		c.ends("200 " + xs(100<<10))
	})
}

func TestABodyThatFailsCutsItsResponseShort(t *testing.T) {
	simulate(t, func(w world) {
		f, c := follow(w), w.web()
		c.Send(request("POST /hook", "Guard: hook", chunked))
		f.write(part(http1.First, "a"))
		f.pull()
		c.Send("z\r\n")
		f.saw("End decode: malformed chunked body")
		c.wire("HTTP/1.1 200 OK|Transfer-Encoding: chunked||1|a|")
		c.ExpectEOF()
		w.logged("discarded data")
	})
}

func TestAnOldRequestCannotTakeTheNext(t *testing.T) {
	simulate(t, func(w world) {
		f, c := follow(w), w.web()
		c.Send(getHook)
		f.write(body("a"))
		old := f.request
		c.Send(request("POST /hook", "Guard: hook", sized(1), expect100))
		var err error
		f.do(func() { httpgen.Pull(old); err = httpgen.Attach(old, new(sink)) })
		c.gets("200 a")
		equal(t, "Attach failed", err != nil, true)
	})
}
