package grpc_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/metadata"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// These tests send with net/http what grpc-go's client will not.

const emptyMessage = "\x00\x00\x00\x00\x00"

type rawCall struct {
	http1        bool
	method, path string
	header       []string // names and values in turn
	body         io.Reader
}

// send returns the status of HTTP, then that of gRPC and its message, or else the body.
func (c rawCall) send(t *testing.T, n simulation) string {
	t.Helper()
	protocols := new(http.Protocols)
	protocols.SetHTTP1(c.http1)
	protocols.SetUnencryptedHTTP2(!c.http1)
	transport := &http.Transport{Protocols: protocols, DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) { return n.DialContext(ctx, addr) }}
	defer transport.CloseIdleConnections()
	r, err := http.NewRequestWithContext(t.Context(), cmp.Or(c.method, "POST"), "http://localhost"+cmp.Or(c.path, unaryMethod), c.body)
	testkit.Must(t, err)
	r.Header.Set("Content-Type", "application/grpc")
	for i := 0; i < len(c.header); i += 2 {
		r.Header.Set(c.header[i], c.header[i+1])
	}
	answer, err := transport.RoundTrip(r)
	testkit.Must(t, err)
	defer func() { _ = answer.Body.Close() }()
	body, err := io.ReadAll(answer.Body)
	testkit.Must(t, err)
	field := func(name string) string { return answer.Header.Get(name) + answer.Trailer.Get(name) }
	if field("Grpc-Status") == "" {
		return fmt.Sprintf("%d %s", answer.StatusCode, strings.TrimSpace(string(body)))
	}
	if answer.StatusCode == http.StatusOK && field("Date")+field("Content-Length") != "" {
		t.Errorf("the header is %v", answer.Header)
	}
	return strings.TrimSpace(fmt.Sprintf("%d %s %s", answer.StatusCode, field("Grpc-Status"), field("Grpc-Message")))
}

func TestBadRequestsAreToldWhy(t *testing.T) {
	text := strings.NewReader
	with := func(name, value string) rawCall {
		return rawCall{header: []string{name, value}, body: text(emptyMessage)}
	}
	for want, call := range map[string]rawCall{
		"200 0": with("Content-Type", "application/grpc+unheard-of"),
		"505 gRPC needs HTTP/2, and this request is HTTP/1.1":                        {http1: true, body: text(emptyMessage)},
		`415 3 invalid gRPC request content-type "application/grpc-web"`:             with("Content-Type", "application/grpc-web"),
		`405 13 Received a HEADERS frame with :method "GET" which should be POST`:    {method: "GET"},
		`400 13 malformed grpc-timeout: "1x" is not one to eight digits and a unit`:  with("Grpc-Timeout", "1x"),
		`400 13 malformed grpc-timeout: "-1S" is not one to eight digits and a unit`: with("Grpc-Timeout", "-1S"),
		`400 13 malformed binary metadata "*" in header "a-bin": illegal base64`:     with("A-Bin", "*"),
		`200 12 grpc: Decompressor is not installed for grpc-encoding "lz"`:          with("Grpc-Encoding", "lz"),
		"200 4 context deadline exceeded":                                            with("Grpc-Timeout", "0n"),
		`200 2 ["a" "b" "c"]`:                                                        with("A-Bin", "YQ==, Yg,Yw"),
		"200 13 unexpected EOF":                                                      {body: text("\x00\x00\x00\x00\x09ab")},
		"200 13 unexpected":                                                          {path: duplexMethod, body: text(emptyMessage + "\x00\x00")},
		"200 8 grpc: received message larger than max (4294967295 vs. 1048576)":      {body: text("\x00\xff\xff\xff\xff")},
		"200 13 grpc: received unexpected payload format 2":                          {body: text("\x02\x00\x00\x00\x00")},
		"200 13 grpc: compressed flag set with identity or empty encoding":           {body: text("\x01\x00\x00\x00\x00")},
		"200 13 grpc: failed to decompress the message":                              {header: []string{"Grpc-Encoding", "gzip"}, body: text("\x01\x00\x00\x00\x01a")},
		"200 12 unknown service grpc.testing.TestService/UnaryCall":                  {path: unaryMethod + "/", body: text(emptyMessage)},
	} {
		synctest.Test(t, func(t *testing.T) {
			n := simulate(t, fixture.Config{Hooks: &hooks{Duplex: echoEach, Unary: func(ctx context.Context, r *request) (*response, error) {
				if values := metadata.ValueFromIncomingContext(ctx, "a-bin"); values != nil {
					return nil, fmt.Errorf("%q", values)
				}
				return echo(ctx, r)
			}}})
			n.Advance(time.Second)
			if got := call.send(t, n); !strings.HasPrefix(got, want) {
				t.Errorf("got %s\nwant %s", got, want)
			}
		})
	}
}

func TestADeadlineIsAnsweredOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, seen := make(chan struct{}), make(chan error, 1)
		defer close(release)
		n := simulate(t, fixture.Config{Hooks: &hooks{
			Unary:  func(ctx context.Context, r *request) (*response, error) { <-release; return echo(ctx, r) },
			Output: func(_ *ask, s output) error { <-s.Context().Done(); return nil },
			Duplex: func(s duplex) error { _ = echoEach(s); seen <- s.Context().Err(); return nil },
		}})
		endless := func() io.Reader {
			r, w := io.Pipe()
			t.Cleanup(func() { _ = w.Close() })
			return struct {
				io.Reader
				io.Closer
			}{io.MultiReader(strings.NewReader(emptyMessage), r), r}
		}
		calls := []rawCall{
			{body: strings.NewReader(emptyMessage)},
			{body: endless()},
			{path: outputMethod, body: strings.NewReader(emptyMessage)},
			{path: duplexMethod, body: endless()},
		}
		done := make(chan struct{})
		for i, call := range calls { // at once, and out of order, since they share a timer
			timeout := []int{7, 3, 20, 5}[i]
			call.header = []string{"Grpc-Timeout", fmt.Sprint(timeout, "S")}
			go func() {
				defer func() { done <- struct{}{} }()
				began := time.Now()
				if got := call.send(t, n); got != "200 4 context deadline exceeded" || time.Since(began) != time.Duration(timeout)*time.Second {
					t.Errorf("call %d got %s after %v", i, got, time.Since(began))
				}
			}()
		}
		for range calls {
			<-done
		}
		if err := <-seen; err != context.DeadlineExceeded { //nolint:errorlint // a context does not wrap it
			t.Errorf("the context ended with %v", err)
		}
	})
}

func TestInflatingStopsAtTheLimit(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(make([]byte, 2*maxMessage))
	testkit.Must(t, w.Flush())
	packed.WriteString("only one who reads on finds that this is not gzip")
	body := append(binary.BigEndian.AppendUint32([]byte{1}, uint32(packed.Len())), packed.Bytes()...)
	synctest.Test(t, func(t *testing.T) {
		got := rawCall{header: []string{"Grpc-Encoding", "gzip"}, body: bytes.NewReader(body)}.send(t, simulate(t, fixture.Config{Hooks: new(hooks)}))
		if want := "200 8 grpc: received message after decompression larger than max 1048576"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestAnAnnouncedLengthTakesNoMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, fixture.Config{Hooks: &hooks{Unary: echo, Duplex: echoEach}})
		for _, path := range []string{unaryMethod, duplexMethod} {
			r, w := io.Pipe()
			got := make(chan string)
			go func() { got <- rawCall{path: path, body: r}.send(t, n) }()
			_, _ = io.WriteString(w, "\x00\x00\x10\x00\x00"+strings.Repeat("x", 120_000)) // less than the eighth that gets room for all
			synctest.Wait()
			if used := n.Server.Stats().Memory.Used; used < 120_000 || used > 300_000 {
				t.Errorf("%s: %d bytes are counted", path, used)
			}
			if path == duplexMethod {
				n.Advance(time.Hour)
				_ = w.Close()
			}
			want := map[string]string{unaryMethod: "200 4 Request Timeout", duplexMethod: "200 13 unexpected EOF"}[path]
			if got := <-got; got != want {
				t.Errorf("%s: got %s, want %s", path, got, want)
			}
		}
	})
}

// A gated is a compressor that waits to begin, and then yields zeros for ever.
type gated struct {
	encoding.Compressor
	gate chan struct{}
	read atomic.Int64
}

var endless = func() *gated { g := new(gated); encoding.RegisterCompressor(g); return g }()

func (*gated) Name() string                              { return "endless" }
func (g *gated) Decompress(io.Reader) (io.Reader, error) { <-g.gate; return g, nil }
func (g *gated) Read(b []byte) (int, error)              { clear(b); g.read.Add(int64(len(b))); return len(b), nil }

// The budget cannot count for a stream that has closed.
func TestInflatingStopsOnceTheClientHasLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endless.gate = make(chan struct{})
		endless.read.Store(0)
		n := simulate(t, fixture.Config{Hooks: new(hooks)})
		got := rawCall{header: []string{"Grpc-Encoding", "endless", "Grpc-Timeout", "1S"}, body: strings.NewReader("\x01\x00\x00\x00\x01x")}.send(t, n)
		synctest.Wait()
		close(endless.gate)
		synctest.Wait()
		if read := endless.read.Load(); read == 0 || read > 64<<10 {
			t.Errorf("%d bytes were inflated after %s", read, got)
		}
	})
}
