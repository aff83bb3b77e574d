//go:build linux

package duel

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/loopgen/loopgen/internal/testkit"
)

// serveH2 runs net/http's HTTP/2, which ends a connection that oversteps its settings or windows.
func serveH2(t *testing.T, secured bool, config http.HTTP2Config, handler http.HandlerFunc) (port int) {
	t.Helper()
	s := httptest.NewUnstartedServer(handler)
	s.Config.HTTP2, s.Config.Protocols, s.EnableHTTP2 = &config, new(http.Protocols), secured
	s.Config.Protocols.SetUnencryptedHTTP2(true)
	s.Config.Protocols.SetHTTP2(true)
	if secured {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	return s.Listener.Addr().(*net.TCPAddr).Port
}

func echoOf(messages ...string) Call {
	return Call{Path: "/a.B/C", GRPC: true, Requests: messages, Replies: messages}
}

// grpcEcho sends the body back as it comes, and counts its bytes.
func grpcEcho(total *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		for b := make([]byte, 4096); ; {
			n, err := r.Body.Read(b)
			total.Add(int64(n))
			_, _ = w.Write(b[:n]) // the load reports what is missing
			w.(http.Flusher).Flush()
			if err != nil {
				w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
				return
			}
		}
	}
}

func TestMultiplexedCountsWhatTheServerAnswered(t *testing.T) {
	small := Line(64).Request
	pingPong := echoOf(small)
	pingPong.Turns = 3
	narrow := http.HTTP2Config{MaxReceiveBufferPerConnection: defaultWindow, MaxReceiveBufferPerStream: 40 << 10}
	for name, test := range map[string]struct {
		call    Call
		config  http.HTTP2Config
		atLeast int
	}{
		"past the last header block": {call: echoOf(small), atLeast: 7000},
		"a small table":              {call: echoOf(small), atLeast: 200, config: http.HTTP2Config{MaxDecoderHeaderTableSize: 100}},
		"turns":                      {call: pingPong, atLeast: 100},
		"a flood":                    {call: echoOf(slices.Repeat([]string{small}, 2000)...), atLeast: 1, config: narrow},
		"past every window":          {call: echoOf(Line(receiveWindow + 1).Request), atLeast: 1, config: narrow},
	} {
		for mode, secured := range map[string]bool{"plain": false, "TLS": true} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				var total atomic.Int64
				port := serveH2(t, secured, test.config, grpcEcho(&total))
				got, err := drive(Multiplexed{Call: test.call, Conns: 2, Depth: 3, Secured: secured}, port, test.atLeast)
				if want := int(total.Load()) / len(test.call.Requests[0]); err != nil || got != want {
					t.Errorf("got %d, %v; want %d", got, err, want)
				}
			})
		}
	}
}

func TestMultiplexedKeepsToTheLimitOnStreams(t *testing.T) {
	port := serveH2(t, false, http.HTTP2Config{MaxConcurrentStreams: 2}, grpcEcho(new(atomic.Int64)))
	_, err := drive(Multiplexed{Call: echoOf("a"), Conns: 1, Depth: 3}, port, 1)
	if want := "the server allows 2 streams, and the load needs 3"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestCallsHaveTheFieldsOfGRPCGo(t *testing.T) {
	var mu sync.Mutex
	var headers []http.Header
	timeouts := map[string]bool{}
	port := serveH2(t, false, http.HTTP2Config{}, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		timeouts[r.Header.Get("Grpc-Timeout")] = true
		r.Header.Del("Grpc-Timeout")
		r.Header.Set("User-Agent", strings.TrimRight(r.UserAgent(), "0123456789."))
		headers = append(headers, r.Header)
		mu.Unlock()
		grpcEcho(new(atomic.Int64))(w, r)
	})
	client, err := grpc.NewClient((&net.TCPAddr{IP: loopback[:], Port: port}).String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	testkit.Must(t, err)
	defer func() { _ = client.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	testkit.Must(t, client.Invoke(ctx, "/a.B/C", &emptypb.Empty{}, &emptypb.Empty{}))

	for _, same := range []bool{false, true} {
		mu.Lock()
		clear(timeouts)
		mu.Unlock()
		call := echoOf(Message(nil))
		call.SameTimeout = same
		want, err := drive(Multiplexed{Call: call, Conns: 1, Depth: 2}, port, 10)
		if same {
			want = 1
		}
		mu.Lock()
		if err != nil || len(timeouts) != want || timeouts[""] {
			t.Errorf("SameTimeout %v: got %v and %v, want %d values", same, timeouts, err, want)
		}
		var theirs, ours strings.Builder
		if err := errors.Join(headers[0].Write(&theirs), headers[len(headers)-1].Write(&ours)); err != nil || ours.String() != theirs.String() {
			t.Errorf("got %q, %v; grpc-go sends %q", &ours, err, &theirs)
		}
		mu.Unlock()
	}
}

// A puppet is a server that writes the frames that a test wants.
type puppet struct {
	*http2.Framer
	id    uint32
	pongs int
}

// servePuppet calls answer for the nth request on a connection, once that has ended.
func servePuppet(t *testing.T, answer func(p *puppet, n int)) (port int) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback[:]})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	handle := func(c net.Conn) {
		defer func() { _ = c.Close() }()
		p := &puppet{Framer: http2.NewFramer(c, c)}
		_, _ = io.CopyN(io.Discard, c, int64(len(http2.ClientPreface))) // a failure ends the next read too
		_ = p.WriteSettings()
		for f, err := p.ReadFrame(); err == nil; f, err = p.ReadFrame() {
			if ping, ok := f.(*http2.PingFrame); ok && ping.IsAck() && ping.Data == [8]byte{7} {
				p.pongs++
			}
			if h := f.Header(); h.Type <= http2.FrameHeaders && h.Flags.Has(http2.FlagDataEndStream) {
				p.id = h.StreamID
				answer(p, int(p.id+1)/2)
			}
		}
	}
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			go handle(c)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// literal is a field that the table does not keep, and added is one that it does.
func literal(name, value string) []byte {
	return encode(hpack.HeaderField{Name: name, Value: value, Sensitive: true})
}
func added(name, value string) []byte { return encode(hpack.HeaderField{Name: name, Value: value}) }

func encode(f hpack.HeaderField) []byte {
	var b bytes.Buffer
	_ = hpack.NewEncoder(&b).WriteField(f)
	return b.Bytes()
}

func (p *puppet) block(ends bool, fields ...[]byte) {
	_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: p.id, BlockFragment: slices.Concat(fields...), EndHeaders: true, EndStream: ends})
}

func (p *puppet) head(status string) {
	p.block(false, literal(":status", status), literal("content-type", "application/grpc"))
}

func (p *puppet) data(s string) { _ = p.WriteData(p.id, false, []byte(s)) }

func (p *puppet) reply(status, body, grpcStatus string) {
	p.head(status)
	p.data(body)
	p.block(true, literal("grpc-status", grpcStatus))
}

func TestMultiplexedRejectsBadServers(t *testing.T) {
	for name, fault := range map[string]struct {
		answer func(*puppet)
		want   string
	}{
		"status":      {func(p *puppet) { p.reply("503", "body", "0") }, `":status" = "503"`},
		"grpc-status": {func(p *puppet) { p.reply("200", "body", "8") }, `"grpc-status" = "8"`},
		"content":     {func(p *puppet) { p.reply("200", "bodY", "0") }, `wrong reply "bodY"`},
		"short":       {func(p *puppet) { p.reply("200", "bod", "0") }, "after 3 of 4 bytes"},
		"long":        {func(p *puppet) { p.reply("200", "body!", "0") }, "more bytes"},
		"no head":     {func(p *puppet) { p.data("body") }, "DATA before HEADERS"},
		"no trailers": {func(p *puppet) { p.head("200"); _ = p.WriteData(p.id, true, []byte("body")) }, "no trailers"},
		"stream":      {func(p *puppet) { p.id += 2; p.head("200") }, "not open"},
		"reset":       {func(p *puppet) { _ = p.WriteRSTStream(p.id, http2.ErrCodeRefusedStream) }, "REFUSED_STREAM"},
		"GOAWAY":      {func(p *puppet) { _ = p.WriteGoAway(0, http2.ErrCodeEnhanceYourCalm, nil) }, "ENHANCE_YOUR_CALM"},
		"silence":     {func(p *puppet) { p.head("200"); p.data("body") }, "no answer"},
	} {
		for when, at := range map[string]int{"at once": 1, "later": 5} {
			t.Run(name+"/"+when, func(t *testing.T) {
				if fault.want == "no answer" {
					defer func(old time.Duration) { patience = old }(patience)
					patience = 200 * time.Millisecond
				}
				port := servePuppet(t, func(p *puppet, n int) {
					if n == at {
						fault.answer(p)
					} else {
						p.reply("200", "body", "0")
					}
				})
				if _, err := drive(Multiplexed{Call: echoOf("body"), Conns: 1, Depth: 1}, port, 10); err == nil || !strings.Contains(err.Error(), fault.want) {
					t.Errorf("got %v, want %q", err, fault.want)
				}
			})
		}
	}
}

// The trailers are the same byte each time, but come to mean something else.
func TestKnownFieldsAreCheckedAgainWhenTheTableChanges(t *testing.T) {
	const newestEntry = 0x80 | 62
	port := servePuppet(t, func(p *puppet, n int) {
		head, trailers := [][]byte{literal(":status", "200"), literal("content-type", "application/grpc")}, []byte{newestEntry}
		switch n {
		case 1:
			trailers = added("grpc-status", "0")
		case 5:
			head = append(head, literal("long", strings.Repeat("~", 300)), added("other", "1"))
		}
		p.block(false, head...)
		p.data("body")
		p.block(true, trailers)
	})
	if _, err := drive(Multiplexed{Call: echoOf("body"), Conns: 1, Depth: 1}, port, 10); err == nil || !strings.Contains(err.Error(), `"other" = "1"`) {
		t.Errorf("got %v, want wrong trailers", err)
	}
}

func TestMultiplexedAnswersPingsAndJoinsContinuations(t *testing.T) {
	port := servePuppet(t, func(p *puppet, n int) {
		if p.pongs != n-1 {
			p.reply("500", "body", "0")
		}
		_ = p.WritePing(false, [8]byte{7})
		_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: p.id, BlockFragment: literal(":status", "200")[:2]})
		_ = p.WriteContinuation(p.id, true, literal(":status", "200")[2:])
		_ = p.WriteData(p.id, true, []byte("body"))
	})
	_, err := drive(Multiplexed{Call: Call{Path: "/", Replies: []string{"body"}}, Conns: 1, Depth: 1}, port, 10)
	testkit.Must(t, err)
}

func TestIdleRejectsAServerThatSendsConnectionsAway(t *testing.T) {
	var calls atomic.Int64
	port := servePuppet(t, func(p *puppet, _ int) {
		if p.reply("200", "body", "0"); calls.Add(1) == 2 {
			_ = p.WriteGoAway(p.id, http2.ErrCodeNo, nil)
		}
	})
	call, s := echoOf("body"), &Server{Port: port, process: &os.Process{Pid: os.Getpid()}}
	_, err := MeasureIdle(t.Context(), s, Idle{Call: &call, Conns: 200, Watch: 100 * time.Millisecond})
	if err == nil || !strings.Contains(err.Error(), "GOAWAY") {
		t.Errorf("got %v, want GOAWAY", err)
	}
}
