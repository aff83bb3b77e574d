package http2_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/loopgen/loopgen/internal/e2e/http2/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A world is the server on the fake clock.
type world struct {
	*looptest.Network[*fixture.Server]
	*fixture.Hooks
	t       *testing.T
	log     *testkit.Log
	clients []*client

	mu     sync.Mutex
	causes []error // of each OnClose
}

// simulate runs a test with the spec's variables, as NAME=value. Once its clients have gone, nothing may be left.
func simulate(t *testing.T, test func(w *world), variables ...string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{Hooks: echoes(), t: t, log: testkit.NewLog(t)}
		w.Close = func(_ fixture.Conn, cause error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.causes = append(w.causes, cause)
		}
		w.Network = looptest.Start(t, fixture.New, newConfig(w.Hooks, w.log, 1, variables...))
		test(w)
		for _, c := range w.clients {
			c.Reset()
		}
		w.Advance(time.Second)
		stats := w.Server.Stats()
		if web := stats.Listeners["web"]; w.Live.Load() != 0 || stats.Memory.Used != 0 || web.Buffered != 0 || web.Open != 0 {
			t.Errorf("left over: %d handlers, %d bytes, %d of output and %d connections", w.Live.Load(), stats.Memory.Used, web.Buffered, web.Open)
		}
	})
}

// each runs a subtest for each case, in a world of its own.
func each[C any](t *testing.T, cases map[string]C, test func(*world, C), variables ...string) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { simulate(t, func(w *world) { test(w, c) }, variables...) })
	}
}

// closedWith takes the causes of the streams that have closed.
func (w *world) closedWith(want ...error) {
	w.t.Helper()
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.EqualFunc(w.causes, want, errors.Is) {
		w.t.Errorf("closed with %v, want %v", w.causes, want)
	}
	w.causes = nil
}

// blocks makes /blocking answer once the function is called. It ignores its context, which it sends.
func (w *world) blocks() (contexts chan context.Context, release func()) {
	contexts, gate := make(chan context.Context, 1000), make(chan struct{})
	w.Blocking = func(ctx context.Context, r http1.Request) (http1.Response, error) {
		contexts <- ctx
		<-gate
		return http1.Response{Body: r.Body()}, nil
	}
	release = sync.OnceFunc(func() { close(gate) })
	w.t.Cleanup(release)
	return contexts, release
}

// writes makes /conn write the parts.
func (w *world) writes(parts ...http1.Response) {
	w.Conn = func(c fixture.Conn, _ http1.Request) error { return writeAll(c, parts...) }
}

func writeAll(c fixture.Conn, parts ...http1.Response) error {
	for _, part := range parts {
		if err := c.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func pausesFor(d time.Duration) func(fixture.Conn) error {
	return func(c fixture.Conn) error {
		c.Pause()
		c.After(d, func(c fixture.Conn) error { c.Resume(); return nil })
		return nil
	}
}

func sized(n int) http1.Response { return http1.Response{Body: make([]byte, n)} }

// A client sends single frames. They leave together, when it next looks at the server's.
type client struct {
	*looptest.Peer
	*http2.Framer
	t              *testing.T
	in, out, block bytes.Buffer
	encoder        *hpack.Encoder
	last           uint32 // the id of its latest stream
}

func (w *world) connect() *client {
	c := &client{Peer: w.Dial(), t: w.t}
	c.Framer, c.encoder = http2.NewFramer(&c.out, &c.in), hpack.NewEncoder(&c.block)
	c.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	c.SetMaxReadFrameSize(16 << 10)
	w.clients = append(w.clients, c)
	return c
}

// greet returns a client that gives each stream a window of that size, and the connection 1 GiB.
func (w *world) greet(window uint32) *client {
	c := w.connect()
	c.out.WriteString(http2.ClientPreface)
	c.setWindow(window)
	_ = c.WriteWindowUpdate(0, 1<<30)
	c.expect("")
	return c
}

const wide = 1 << 30

func (c *client) setWindow(n uint32) {
	_ = c.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: n})
}

func (c *client) fields(id uint32, end bool, fields ...string) {
	c.block.Reset()
	for pair := range slices.Chunk(fields, 2) {
		_ = c.encoder.WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1]})
	}
	_ = c.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: c.block.Bytes(), EndStream: end, EndHeaders: true})
}

func (c *client) open(method, path string, end bool, fields ...string) uint32 {
	c.last = (c.last + 1) | 1
	c.fields(c.last, end, append([]string{":method", method, ":scheme", "http", ":authority", "h", ":path", path}, fields...)...)
	return c.last
}

func (c *client) get(path string) uint32 { return c.open("GET", path, true) }
func (c *client) post(path string, fields ...string) uint32 {
	return c.open("POST", path, false, fields...)
}
func (c *client) cancel(id uint32) { _ = c.WriteRSTStream(id, http2.ErrCodeCancel) }

func (c *client) data(id uint32, n int, end bool) {
	for ; n > 16<<10; n -= 16 << 10 {
		_ = c.WriteData(id, false, make([]byte, 16<<10))
	}
	_ = c.WriteData(id, end, make([]byte, n))
}

func (c *client) flush() {
	if c.out.Len() > 0 {
		c.Send(c.out.String())
		c.out.Reset()
	}
}

// frames calls f with each that the server has sent.
func (c *client) frames(f func(http2.Frame)) {
	c.t.Helper()
	c.flush()
	c.in.WriteString(c.Output())
	for c.in.Len() >= 9 && c.in.Len() >= 9+int(binary.BigEndian.Uint32(c.in.Bytes())>>8) {
		frame, err := c.ReadFrame()
		testkit.Must(c.t, err)
		f(frame)
	}
}

// take describes those frames, as in "GOAWAY 1 NO_ERROR; 1: 200 +100 5B end". The settings and
// the connection's window are left out, and frames of data that follow each other are added up.
func (c *client) take() string {
	c.t.Helper()
	words, sizes := map[uint32][]string{}, map[uint32]int{}
	c.frames(func(f http2.Frame) {
		id, before := f.Header().StreamID, sizes[f.Header().StreamID]
		say := func(word ...any) { words[id] = append(words[id], fmt.Sprint(word...)) }
		sizes[id] = 0
		switch f := f.(type) {
		case *http2.MetaHeadersFrame:
			if status := f.PseudoValue("status"); status != "" {
				say(status)
			} else {
				say("trailers")
			}
		case *http2.DataFrame:
			if before > 0 {
				words[id] = words[id][:len(words[id])-1]
			}
			if sizes[id] = before + len(f.Data()); sizes[id] > 0 {
				say(sizes[id], "B")
			}
		case *http2.RSTStreamFrame:
			say(f.ErrCode)
		case *http2.GoAwayFrame:
			say("GOAWAY ", f.LastStreamID, " ", f.ErrCode)
		case *http2.PingFrame:
			say("PING")
		case *http2.WindowUpdateFrame:
			if id != 0 {
				say("+", f.Increment)
			}
		}
		if f, ok := f.(interface{ StreamEnded() bool }); ok && f.StreamEnded() {
			say("end")
		}
	})
	var all []string
	for _, id := range slices.Sorted(maps.Keys(words)) {
		all = append(all, strings.TrimPrefix(fmt.Sprint(id, ": ", strings.Join(words[id], " ")), "0: "))
	}
	if c.Aborted() {
		all = append(all, "aborted")
	} else if c.Closed() {
		all = append(all, "closed")
	}
	return strings.Join(all, "; ")
}

func (c *client) expect(want string) {
	c.t.Helper()
	if got := c.take(); got != want {
		c.t.Fatalf("got  %q\nwant %q", got, want)
	}
}

// works checks that the connection serves another request.
func (c *client) works() {
	c.t.Helper()
	id := c.get("/ok")
	_ = c.WriteWindowUpdate(id, 2)
	c.expect(fmt.Sprint(id, ": 200 2B end"))
}

const warning = "GOAWAY 2147483647 NO_ERROR PING"

// confirm answers the ping of the warning.
func (c *client) confirm() { _ = c.WritePing(true, [8]byte([]byte("draining"))) }
