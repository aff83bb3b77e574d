package websocket_test

import (
	"bytes"
	"compress/flate"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/wstest"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/codec/websocket/deflate"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

const (
	packed = 0x40

	offer  = "Sec-WebSocket-Extensions: permessage-deflate"
	agreed = offer + "; server_no_context_takeover; client_no_context_takeover"
)

var deflating = websocket.Options{Compression: deflate.PerMessage{}}

func (r *rig) openDeflating(addr net.Addr) *looptest.Peer {
	r.t.Helper()
	p := r.DialTo(addr)
	p.Send(wstest.Handshake("/", offer))
	p.Expect(wstest.Accepted + agreed + "\r\n\r\n")
	return p
}

func pack(level int, plain string) string {
	var b strings.Builder
	w, _ := flate.NewWriter(&b, level)
	_, _ = io.WriteString(w, plain)
	_ = w.Flush()
	return strings.TrimSuffix(b.String(), "\x00\x00\xff\xff")
}

// unpack takes a server's frame from the front of out.
func unpack(t *testing.T, out *string) (plain string, wasPacked bool) {
	t.Helper()
	s := *out
	begin, size := 2, int(s[1])
	if size >= 126 {
		begin, size = 4+6*(size-126), 0
		for _, b := range []byte(s[2:begin]) {
			size = size<<8 | int(b)
		}
	}
	plain, *out = s[begin:begin+size], s[begin+size:]
	if s[0]&packed == 0 {
		return plain, false
	}
	b, err := io.ReadAll(flate.NewReader(strings.NewReader(plain + "\x00\x00\xff\xff\x01\x00\x00\xff\xff")))
	testkit.Must(t, err)
	return string(b), true
}

func prose(random *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString([]string{"é", "€ ", "😀", "order ", strconv.Itoa(random.IntN(1000))}[random.IntN(5)])
	}
	return b.String()
}

func TestNegotiatingDeflate(t *testing.T) {
	const name, none = "permessage-deflate", ""
	simulate(t, Hooks{Options: deflating}, func(r *rig) {
		for offers, want := range map[string]string{
			name:                              agreed,
			name + "; client_max_window_bits": agreed,
			name + ";client_max_window_bits=9;server_no_context_takeover;client_no_context_takeover;": agreed,
			name + `; server_max_window_bits="10"`:                                                    agreed + "; server_max_window_bits=10",
			name + "; server_max_window_bits=15":                                                      agreed + "; server_max_window_bits=15",
			"x-webkit-deflate-frame, " + name + "; unknown, " + name:                                  agreed,
			"other\r\n" + offer:                                       agreed,
			`other; a="b, ` + name + `, c"`:                           none,
			name + "; server_max_window_bits":                         none,
			name + "; server_max_window_bits=7":                       none,
			name + "; client_max_window_bits=016":                     none,
			name + "; server_no_context_takeover=1":                   none,
			name + "; client_max_window_bits; client_max_window_bits": none,
			"": none,
		} {
			if want != none {
				want += "\r\n"
			}
			p := r.DialTo(r.Server.PlainAddr())
			p.Send(wstest.Handshake("/", "Sec-WebSocket-Extensions: "+offers))
			if got := p.Output(); got != wstest.Accepted+want+"\r\n" {
				t.Errorf("%q was answered with %q", offers, got)
			}
		}
	})
}

// The payloads are the examples in RFC 7692, and what encoders make of an end.
func TestTheFormsOfACompressedMessage(t *testing.T) {
	simulate(t, Hooks{Options: deflating}, func(r *rig) {
		p := r.openDeflating(r.Server.PlainAddr())
		for payload, want := range map[string]string{
			"\xf2\x48\xcd\xc9\xc9\x07\x00":                         "Hello",
			"\x00\x05\x00\xfa\xffHello\x00":                        "Hello",
			"\xf3\x48\xcd\xc9\xc9\x07\x00\x00":                     "Hello",
			"\xf3\x48\xcd\xc9\xc9\x07\x00":                         "Hello",
			"\xf2\x48\x05\x00\x00\x00\xff\xff\xca\xc9\xc9\x07\x00": "Hello",
			"\xf3\x48\xcd\xc9\xc9\x07\x00\xf2\x00\x11\x00\x00":     "HelloHello",
			"\x00": "",
			"":     "",
		} {
			for cut := range len(payload) + 1 {
				p.Send(frame(packed|text, payload) + fragment(packed|text, payload[:cut]) + frame(ping, "p") + frame(more, payload[cut:]) + frame(text, "plain"))
				p.Expect(reply(text, want) + reply(pong, "p") + reply(text, want) + reply(text, "plain"))
			}
		}
	})
}

func TestCompressedMessagesComeBackHoweverTheyAreCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	simulate(t, Hooks{Options: deflating}, func(r *rig) {
		p := r.openDeflating(r.Server.PlainAddr())
		for range 100 {
			want := prose(random, random.IntN(1<<random.IntN(18)))
			var frames string
			payload, first := pack(random.IntN(5)-2, want), byte(packed|text)
			for random.IntN(2) == 0 {
				n := random.IntN(len(payload) + 1)
				frames, payload, first = frames+fragment(first, payload[:n]), payload[n:], more
			}
			for frames += frame(first, payload); frames != ""; {
				n := 1 + random.IntN(len(frames))
				p.Send(frames[:n])
				frames = frames[n:]
			}
			out := p.Output()
			if got, wasPacked := unpack(t, &out); got != want || out != "" || wasPacked != (len(want) >= 256) {
				t.Fatalf("sent %d bytes, and got %d (compressed: %t) and then %d", len(want), len(got), wasPacked, len(out))
			}
		}
	})
}

func TestBadCompressedInput(t *testing.T) {
	bomb := pack(9, repeat("a", 4<<20))
	for name, c := range map[string]struct {
		in   string
		code uint16
	}{
		"one byte over the limit": {frame(packed|text, pack(9, repeat("a", 1001))), 1009},
		"the start of a bomb":     {wstest.Header(final|packed|data, 1<<40) + frame(data, bomb)[8:108], 1009},
		"not UTF-8":               {frame(packed|text, pack(1, "a\xff")), 1007},
		"half a character":        {frame(packed|text, pack(1, "a\xc3")), 1007},
		"not deflate":             {frame(packed|data, "\xff\xff\xff"), 1007},
		"cut short":               {frame(packed|data, pack(0, repeat("a", 100))[:50]), 1007},
		"another's window":        {frame(packed|text, "\xf2\x00\x11\x00\x00"), 1007},
		"a marked ping":           {frame(packed|ping, ""), 1002},
		"a marked continuation":   {fragment(packed|text, "\xf2") + frame(packed|more, ""), 1002},
		"another reserved bit":    {frame(0x20|text, ""), 1002},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, Hooks{Options: deflating}, func(r *rig) {
				p := r.openDeflating(r.Server.TunedAddr())
				p.Send(frame(packed|text, pack(0, repeat("b", 1000)))) // at the limit, though longer as it is sent
				out := p.Output()
				if got, _ := unpack(t, &out); got != repeat("b", 1000) {
					t.Fatalf("got %q", got)
				}
				p.Send(c.in)
				r.expectFailure(p, "", c.code)
			})
		})
	}
}

func TestADamagedMessageIsReadAsFlateReadsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	simulate(t, Hooks{Options: deflating}, func(r *rig) {
		for range 500 {
			payload := []byte(pack(random.IntN(5)-2, prose(random, random.IntN(5000))))
			payload[random.IntN(len(payload))] ^= 1 << random.IntN(8)
			in := strings.NewReader(string(payload) + "\x00\x00\xff\xff\x01\x00\x00\xff\xff")
			want, err := io.ReadAll(flate.NewReader(in))

			p := r.openDeflating(r.Server.PlainAddr())
			p.Send(frame(packed|data, string(payload)))
			switch out := p.Output(); {
			case err != nil:
				if out[0] != final|bye || out[2:4] != status(1007, "") {
					t.Fatalf("got %.100q for a message with the fault %v", out, err)
				}
			case in.Len() == 0: // or else a block was marked as the last, where flate stops
				if got, _ := unpack(t, &out); got != string(want) {
					t.Fatalf("got %.100q, want %.100q", got, want)
				}
			}
		}
	})
}

func TestAClientThatOffersNothingGetsNoCompression(t *testing.T) {
	simulate(t, Hooks{Options: deflating}, func(r *rig) {
		p, long := r.open(), repeat("a", 1000)
		p.Send(frame(text, long) + frame(packed|text, "\x00"))
		r.expectFailure(p, reply(text, long), 1002)
	})
}

// The bubble would not end while a message's coroutine was left.
func TestAnUnfinishedCompressedMessageIsLetGo(t *testing.T) {
	simulate(t, Hooks{Options: deflating}, func(r *rig) {
		p := r.openDeflating(r.Server.PlainAddr())
		p.Send(fragment(packed|text, pack(1, "Hello")) + frame(bye, status(1000, "")))
		r.expectFailure(p, "", 1000)
		r.openDeflating(r.Server.PlainAddr()).Send(fragment(packed|text, "\xf2"))
	})
}

func TestWhichMessagesAreCompressed(t *testing.T) {
	noise := make([]byte, 4000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	a, b := repeat("a", 600<<10), repeat("b", 600<<10)
	for name, c := range map[string]struct {
		parameter string
		written   []string
		want      []bool
	}{
		"not one that would grow":    {"", []string{string(noise)}, []bool{false}},
		"up to a budget in one turn": {"", []string{a, b, b[:1000]}, []bool{true, false, true}},
		"a broadcast only once":      {"", []string{a, a, a}, []bool{true, true, true}},
		"within the client's window": {"; server_max_window_bits=9", []string{a[:512], a[:513]}, []bool{true, false}},
	} {
		t.Run(name, func(t *testing.T) {
			write := func(conn Conn, _ Message) error {
				for _, m := range c.written {
					testkit.Must(t, conn.Write(websocket.Binary([]byte(m))))
				}
				return nil
			}
			simulate(t, Hooks{Options: deflating, Message: write}, func(r *rig) {
				p := r.DialTo(r.Server.PlainAddr())
				p.Send(wstest.Handshake("/", offer+c.parameter))
				p.Output()
				for range 2 {
					p.Send(frame(text, ""))
					out := p.Output()
					for i, want := range c.written {
						if got, wasPacked := unpack(t, &out); got != want || wasPacked != c.want[i] {
							t.Errorf("message %d has %d bytes (compressed: %t)", i, len(got), wasPacked)
						}
					}
				}
			})
		})
	}
}

// All of the message arrives in one read, so only the codec can let a timer in.
func TestInflatingSharesTheLoop(t *testing.T) {
	var turns atomic.Int64
	var tick func(Conn) error
	tick = func(c Conn) error { //nolint:unparam // a timer's signature
		if c.Held() {
			turns.Add(1)
		}
		c.After(0, tick)
		return nil
	}
	want := bytes.Repeat([]byte("a"), 16<<20)
	srv := serve(t, Hooks{Options: deflating, Open: tick, Message: func(c loop.Conn[Message], m Message) error {
		return c.Write(websocket.Text(strconv.FormatBool(bytes.Equal(m.Data, want))))
	}})
	c := testkit.Dial(t, srv.PlainAddr())
	c.Send(wstest.Handshake("/", offer) + frame(packed|data, pack(6, string(want))))
	c.Expect(wstest.Accepted + agreed + "\r\n\r\n" + reply(text, "true"))
	if turns.Load() == 0 {
		t.Error("no timer ran while the message was inflated")
	}
}
