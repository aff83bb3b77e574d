package memory_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/memory/handler"
	"github.com/loopgen/loopgen/internal/e2e/memory/tight"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

const (
	budget  = 8 * mib // max_buffered in the spec
	crowd   = 24
	evicted = "dropping a connection to free memory"
)

// A rig is the server with the small budget, on the fake clock.
type rig struct {
	*looptest.Network[*tight.Server]
	t   *testing.T
	log *testkit.Log
}

func simulate(t *testing.T, name string, test func(r rig, hooks *handler.Hooks)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			log, hooks := testkit.NewLog(t), new(handler.Hooks)
			test(rig{looptest.Start(t, tight.New, tight.Config{Hooks: hooks, Logger: log.Logger()}), t, log}, hooks)
		})
	})
}

func (r rig) used() int {
	synctest.Wait()
	return int(r.Server.Stats().Memory.Used)
}

func (r rig) expectUsed(least, most int) {
	r.t.Helper()
	if used := r.used(); used < least || used > most {
		r.t.Fatalf("%d bytes are counted, want %d to %d", used, least, most)
	}
}

func (r rig) expectNothingHeld() {
	r.t.Helper()
	r.Advance(time.Second)
	r.expectUsed(0, 0)
}

func (r rig) dropped() (n int) {
	synctest.Wait()
	for _, l := range r.Server.Stats().Listeners {
		n += int(l.Closed.Memory)
	}
	return n
}

func (r rig) web() *looptest.Peer    { return r.DialTo(r.Server.WebAddr()) }
func (r rig) redis() *looptest.Peer  { return r.DialTo(r.Server.RedisAddr()) }
func (r rig) socket() *looptest.Peer { return r.socketAt(r.Server.WebAddr()) }

func (r rig) socketAt(addr net.Addr) *looptest.Peer {
	p := r.DialTo(addr)
	p.Send(handshake)
	expectResponse(r.t, output(p), 101, "")
	return p
}

func output(p *looptest.Peer) io.Reader { return strings.NewReader(p.Output()) }

func (r rig) expectSmallRequestsServed() {
	r.t.Helper()
	web, socket, redis := r.web(), r.socket(), r.redis()
	web.Send(get("/ping"))
	expectResponse(r.t, output(web), 200, "pong")
	socket.Send(clientFrame(binaryFrame, "abc"))
	socket.Expect(serverFrame(textFrame, "3"))
	redis.Send("PING\r\n")
	redis.Expect(":1\r\n")
	web.Close()
	socket.Close()
	redis.Close()
}

func expectUnavailable(t *testing.T, in io.Reader) *http.Response {
	t.Helper()
	response, _ := readResponse(t, in)
	if response.StatusCode != 503 || response.Header.Get("Retry-After") == "" {
		t.Fatalf("got %s with %v, want a 503 with Retry-After", response.Status, response.Header)
	}
	return response
}

func refusedHTTP(t *testing.T, p *looptest.Peer) {
	if !expectUnavailable(t, output(p)).Close {
		t.Fatal("the 503 does not announce the close")
	}
}

func refusedSocket(_ *testing.T, p *looptest.Peer) { p.Expect(serverFrame(closeFrame, "\x03\xf5")) } // 1013

func refusedRESP(_ *testing.T, p *looptest.Peer) {
	p.Expect("-OOM the server's buffers are full, try again later\r\n")
}

// An upload is a large message, with the end of its reply.
type upload struct {
	name           string
	dial           func(rig) *looptest.Peer
	message, reply string
	refused        func(*testing.T, *looptest.Peer)
}

// uploads returns messages that each take about size bytes of memory.
func uploads(size int) []upload {
	body, length, args := filler(size), strconv.Itoa(size), size/13
	chunked := fmt.Sprintf("POST /length HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", size, body)
	return []upload{
		{"HTTP", rig.web, post("/length", body), length, refusedHTTP},
		{"HTTP off the loop", rig.web, post("/slow", body), length, refusedHTTP},
		{"HTTP in chunks", rig.web, chunked, length, refusedHTTP},
		{"WebSocket", rig.socket, clientFrame(binaryFrame, body), length, refusedSocket},
		{"WebSocket in fragments", rig.socket, clientFrame(firstFragment, body[1:]) + clientFrame(lastFragment, "x"), length, refusedSocket},
		{"RESP", rig.redis, command("SET", body), ":2\r\n", refusedRESP},
		{"RESP with many arguments", rig.redis, fmt.Sprintf("*%d\r\n%s", args, strings.Repeat(bulk(""), args)), fmt.Sprintf(":%d\r\n", args), refusedRESP},
	}
}

func TestNearlyCompleteMessagesStayWithinTheBudget(t *testing.T) {
	for _, c := range uploads(mib) {
		simulate(t, c.name, func(r rig, _ *handler.Hooks) {
			var peers []*looptest.Peer
			for i := range crowd {
				p := c.dial(r)
				p.Send(c.message[:len(c.message)-1])
				peers = append(peers, p)
				if i == 0 {
					r.expectUsed(mib-64*kib, 3*mib)
				}
				r.Advance(100 * time.Millisecond)
				r.expectUsed(0, budget+3*mib) // one message may pass it
				r.expectSmallRequestsServed()
			}
			r.Advance(3 * time.Second)
			closed := 0
			for _, p := range peers {
				if p.Closed() {
					closed++
					c.refused(r.t, p)
					p.ExpectEOF()
				}
				p.Close()
			}
			r.expectNothingHeld()
			if closed < crowd/2 || r.dropped() != closed || !strings.Contains(r.log.String(), evicted) {
				r.t.Errorf("%d peers were dropped and the metric has %d; want most, and a line in the log", closed, r.dropped())
			}
		})
	}
}

func TestBurstOfHonestUploadsAllSucceed(t *testing.T) { uploadAtOnce(t, 8) } // three times the budget

func TestBurstOfHonestUploadsAllSucceed_Slow(t *testing.T) { uploadAtOnce(t, 48) }

func uploadAtOnce(t *testing.T, uploaders int) {
	for _, c := range uploads(3 * mib) {
		simulate(t, c.name, func(r rig, _ *handler.Hooks) {
			var peers []*looptest.Peer
			for range uploaders {
				peers = append(peers, c.dial(r))
			}
			const piece = 100 * kib
			for at := 0; at < len(c.message); at += piece {
				for _, p := range peers {
					p.Send(c.message[at:min(at+piece, len(c.message))])
				}
			}
			r.Advance(5 * time.Second)
			for i, p := range peers {
				if got := p.Output(); !strings.HasSuffix(got, c.reply) || p.Closed() {
					r.t.Fatalf("upload %d got %q", i, got)
				}
			}
			r.expectNothingHeld() // though all are still open
		})
	}
}

// A few KiB, which one read takes, stand for each message.
func TestBurstOfCompressedMessagesWaitsItsTurn(t *testing.T) {
	var packed strings.Builder
	w, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	_, _ = io.WriteString(w, filler(3*mib))
	_ = w.Flush()
	simulate(t, "WebSocket", func(r rig, _ *handler.Hooks) {
		var peers []*looptest.Peer
		for range 12 { // several times the budget
			p := r.web()
			p.Send(strings.Replace(handshake, "\r\n", "\r\nSec-WebSocket-Extensions: permessage-deflate\r\n", 1))
			expectResponse(r.t, output(p), 101, "")
			peers = append(peers, p)
		}
		for _, p := range peers {
			p.Send(clientFrame(firstFragment|0x40, strings.TrimSuffix(packed.String(), "\x00\x00\xff\xff")))
			r.expectUsed(0, budget+6*mib) // one message may pass it, and has room to double
		}
		for _, p := range peers {
			p.Send(clientFrame(lastFragment, ""))
		}
		r.Advance(5 * time.Second)
		for i, p := range peers {
			if got := p.Output(); got != serverFrame(textFrame, "3145728") || p.Closed() {
				r.t.Fatalf("upload %d got %q", i, got)
			}
		}
		r.expectNothingHeld()
	})
}

func TestUnreadRepliesStayWithinTheBudget(t *testing.T) {
	size := strconv.Itoa(mib)
	for _, c := range []struct {
		name    string
		dial    func(rig) *looptest.Peer
		request string
	}{
		{"HTTP", rig.web, get("/bytes/" + size)},
		{"typed HTTP", rig.web, get("/text/" + size)},
		{"WebSocket", rig.socket, clientFrame(textFrame, size)},
		{"RESP", rig.redis, command("BYTES", size)},
	} {
		simulate(t, c.name, func(r rig, _ *handler.Hooks) {
			var peers []*looptest.Peer
			for range crowd {
				p := c.dial(r)
				p.Stall()
				p.Send(c.request)
				peers = append(peers, p)
				r.Advance(100 * time.Millisecond)
				r.expectUsed(mib, budget+3*mib)
				r.expectSmallRequestsServed()
			}
			if r.dropped() == 0 || !strings.Contains(r.log.String(), evicted) {
				r.t.Errorf("the metric has %d drops; want some, and a line in the log", r.dropped())
			}
			for _, p := range peers {
				p.Reset()
			}
			r.expectNothingHeld()
		})
	}
}

// fill has the budget nearly used up by routes that wait at the gate, one of them past it.
func (r rig) fill(hooks *handler.Hooks) (open func()) {
	hooks.Gate = make(chan struct{})
	for range 7 {
		r.web().Send(post("/slow", filler(mib)))
	}
	open = sync.OnceFunc(func() { close(hooks.Gate) })
	r.t.Cleanup(open)
	r.expectUsed(budget*3/4, budget)
	return open
}

// crowdOut is fill, and then small holders up to where large ones are held.
func (r rig) crowdOut(hooks *handler.Hooks) (open func()) {
	open = r.fill(hooks)
	for range 3 {
		r.web().Send(post("/slow", filler(200*kib)))
	}
	return open
}

func TestBudget(t *testing.T) {
	simulate(t, "a response that does not fit is a 503", func(r rig, hooks *handler.Hooks) {
		open := r.fill(hooks)
		p := r.web()
		for _, path := range []string{"/bytes/4000000", "/text/4000000"} {
			p.Send(get(path))
			expectUnavailable(r.t, output(p))
		}
		open()
		r.expectNothingHeld()
		p.Send(get("/bytes/20000000"))
		expectResponse(r.t, output(p), 200, zeros(20e6))
	})

	simulate(t, "a hold does not count against a deadline", func(r rig, hooks *handler.Hooks) {
		open := r.crowdOut(hooks)
		web, socket := r.DialTo(r.Server.HastyAddr()), r.socketAt(r.Server.HastyAddr())
		web.Send(post("/length", filler(mib)))
		socket.Send(clientFrame(firstFragment, filler(mib)) + clientFrame(lastFragment, ""))
		r.Advance(420 * time.Millisecond)
		if web.Unread() == 0 || socket.Unread() == 0 || web.Closed() || socket.Closed() {
			r.t.Fatalf("want both held, but they have %q and %q", web.Output(), socket.Output())
		}
		open()
		r.Advance(20 * time.Millisecond)
		expectResponse(r.t, output(web), 200, "1048576")
		if got := socket.Output(); !strings.HasSuffix(got, "1048576") {
			r.t.Fatalf("the WebSocket got %q", got)
		}
	})

	simulate(t, "what is only announced takes nothing", func(r rig, _ *handler.Hooks) {
		r.web().Send(post("/length", filler(4*mib))[:200])
		r.socket().Send(clientFrame(firstFragment, filler(4*mib))[:200])
		r.redis().Send("*1000000\r\n$4000000\r\nxx")
		r.expectUsed(0, 4*kib)
	})

	simulate(t, "a body counts until its route returns", func(r rig, hooks *handler.Hooks) {
		hooks.Gate = make(chan struct{})
		p := r.web()
		p.Send(post("/slow", filler(mib)))
		p.Reset()
		r.Advance(time.Minute)
		used := r.used()
		close(hooks.Gate)
		if used < mib-64*kib {
			r.t.Errorf("%d bytes were counted while the route had the body", used)
		}
		r.expectNothingHeld()
	})

	// Neither is more than the route takes at once, so none of it stays in the connection's input.
	for name, message := range map[string]string{
		"that came with its head": post("/std/", filler(30*kib)),
		"that is streamed":        post("/std/", filler(30*kib), "Expect: 100-continue"),
	} {
		simulate(t, "a net/http route counts a body "+name, func(r rig, hooks *handler.Hooks) {
			gate := make(chan struct{})
			hooks.Std = func(w http.ResponseWriter, request *http.Request) {
				first, _ := request.Body.Read(make([]byte, 1))
				<-gate
				rest, _ := io.Copy(io.Discard, request.Body)
				_, _ = fmt.Fprint(w, first+int(rest))
			}
			var peers []*looptest.Peer
			for range crowd {
				p := r.web()
				p.Send(message)
				peers = append(peers, p)
			}
			used := r.used()
			close(gate)
			if used < crowd*20*kib || used > crowd*40*kib {
				r.t.Errorf("%d bytes were counted", used)
			}
			r.expectNothingHeld()
			for _, p := range peers {
				if got := p.Output(); !strings.HasSuffix(got, strconv.Itoa(30*kib)) {
					r.t.Fatalf("got %q", got)
				}
			}
		})
	}

	simulate(t, "an inflated body counts", func(r rig, hooks *handler.Hooks) {
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		_, err := io.WriteString(zip, `"`+filler(2*mib-10)+`"`)
		testkit.Must(r.t, err)
		testkit.Must(r.t, zip.Close())
		hooks.Gate = make(chan struct{})
		var peers []*looptest.Peer
		for range crowd {
			p := r.web()
			p.Send(post("/json", packed.String(), "Content-Encoding: gzip"))
			peers = append(peers, p)
		}
		used := r.used()
		close(hooks.Gate)
		if used < budget/2 || used > budget+3*mib {
			r.t.Errorf("%d bytes were counted", used)
		}
		r.expectNothingHeld()
		expectResponse(r.t, output(peers[0]), 200, strconv.Itoa(2*mib-10))
		expectUnavailable(r.t, output(peers[crowd-1]))
	})
}

// A client that reads only once it has written all must not meet a reset.
func TestUploaderReadsItsRefusalOnRealSockets_Slow(t *testing.T) {
	log, hooks := testkit.NewLog(t), &handler.Hooks{Gate: make(chan struct{})}
	s, err := tight.New(tight.Config{Hooks: hooks, Logger: log.Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	defer close(hooks.Gate)
	testkit.Dial(t, s.WebAddr()).Send(post("/slow", filler(2*budget))) // which is let past the budget, and stays
	testkit.Eventually(t, "the first body has arrived", func() bool { return s.Stats().Blocking.Running == 1 })

	p := testkit.Dial(t, s.WebAddr())
	p.Send(post("/length", filler(2*budget)))
	expectUnavailable(t, p)
	log.Await(t, evicted)
}

func TestAReplyWithNoRoomIsRefusedInItsProtocol(t *testing.T) {
	size := strconv.Itoa(2 * budget)
	simulate(t, "RESP and WebSocket", func(r rig, _ *handler.Hooks) {
		first, redis, socket := r.redis(), r.redis(), r.socket()
		first.Stall()
		first.Send(command("BYTES", size))
		redis.Send(command("BYTES", size))
		if got := redis.Output(); !strings.HasPrefix(got, "-OOM ") || !redis.Closed() {
			r.t.Errorf("RESP got %.40q", got)
		}
		socket.Send(clientFrame(textFrame, size))
		if got := socket.Output(); len(got) < 4 || got[0] != 0x88 || got[2:4] != "\x03\xf5" {
			r.t.Errorf("WebSocket got %.40q, not a close with 1013", got)
		}
		first.Reset()
	})
}
