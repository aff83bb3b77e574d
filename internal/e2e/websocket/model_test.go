package websocket_test

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

const tunedLimit = 1000

// A model is an echo server written straight from the RFC, for input that is all there.
type model struct {
	in, out, message string
	messages         []Message
	kind             byte
	code             uint16 // of the Close frame that ends the output
	closed           bool
}

func (m *model) take(n int) (b []byte, whole bool) {
	b = []byte(m.in[:min(n, len(m.in))])
	m.in = m.in[len(b):]
	return b, len(b) == n
}

func (m *model) fail(code uint16) bool {
	m.code = code
	return false
}

// step takes a frame, and reports whether another can follow.
func (m *model) step() bool {
	head, ok := m.take(2)
	if !ok {
		return false
	}
	op, ends, length := head[0]&15, head[0] >= 128, uint64(head[1]&127)
	if head[0]&0x70 != 0 || head[1] < 128 || !slices.Contains([]byte{more, text, data, bye, ping, pong}, op) || op >= bye && (!ends || length > 125) {
		return m.fail(1002)
	}
	if size := map[uint64]int{126: 2, 127: 8}[length]; size > 0 {
		b, ok := m.take(size)
		if !ok {
			return false
		}
		if length = binary.BigEndian.Uint64(append(make([]byte, 8-size), b...)); length < 126 || size == 8 && (length < 1<<16 || length >= 1<<63) {
			return m.fail(1002)
		}
	}
	key, ok := m.take(4)
	switch {
	case !ok:
		return false
	case op < bye && (op == more) == (m.kind == 0):
		return m.fail(1002)
	case op < bye && length+uint64(len(m.message)) > tunedLimit:
		return m.fail(1009)
	}
	payload, whole := m.take(int(length))
	for i := range payload {
		payload[i] ^= key[i%4]
	}
	if op >= bye {
		return whole && m.control(op, string(payload))
	}
	m.kind, m.message = cmp.Or(op, m.kind), m.message+string(payload)
	switch ends = ends && whole; {
	case m.kind == text && (ends && !utf8.ValidString(m.message) || !beginsText(m.message)):
		return m.fail(1007)
	case ends:
		m.messages = append(m.messages, Message{Data: []byte(m.message), Binary: m.kind == data})
		m.out, m.kind, m.message = m.out+reply(m.kind, m.message), 0, ""
	}
	return whole
}

func (m *model) control(op byte, payload string) bool {
	if op == ping {
		m.out += reply(pong, payload)
	}
	if op != bye {
		return true
	}
	switch code := binary.BigEndian.Uint16([]byte(payload + "\x00\x00")); {
	case payload == "":
	case len(payload) == 1 || code < 1000 || code > 1003 && code < 1007 || code > 1014 && code < 3000 || code > 4999:
		return m.fail(1002)
	case !utf8.ValidString(payload[2:]):
		return m.fail(1007)
	}
	m.out, m.closed = m.out+reply(bye, payload), true
	return false
}

// beginsText reports whether any ending makes s UTF-8.
func beginsText(s string) bool {
	return slices.ContainsFunc([]string{"", "\x80", "\x80\x80", "\xa0\x80", "\x80\x80\x80", "\x90\x80\x80"},
		func(ending string) bool { return utf8.ValidString(s + ending) })
}

// compare sends stream in random pieces, expects what the model does, and returns that.
func compare(r *rig, stream string, random *rand.Rand) model {
	m, p := model{in: stream}, r.tuned()
	for m.step() {
	}
	for rest := stream; rest != ""; {
		n := min(len(rest), 1+random.IntN(1<<random.IntN(11)))
		p.Send(rest[:n])
		rest = rest[n:]
	}
	if m.code != 0 {
		r.expectFailure(p, m.out, m.code)
	} else if p.Expect(m.out); p.Closed() != m.closed {
		r.t.Fatalf("%q: closed is %v", stream, p.Closed())
	}
	p.Reset()
	return m
}

// conversation returns valid frames, and their echoes.
func conversation(random *rand.Rand) (in, out string) {
	for range 1 + random.IntN(4) {
		op, message, runes := byte(data), "", []rune("aé€😀\ud7ff\U0010ffff")
		if n := random.IntN(1 << random.IntN(8)); random.IntN(2) == 0 {
			message = string(codectest.Bytes(random, n*7, "a\x00\x80\xff"))
		} else {
			for op = text; n > 0; n-- {
				message += string(runes[random.IntN(len(runes))])
			}
		}
		rest, next := message, op
		for range random.IntN(4) {
			n := random.IntN(len(rest) + 1)
			in, rest, next = in+fragment(next, rest[:n]), rest[n:], more
			if payload := message[:min(n, 125)]; random.IntN(3) == 0 {
				in, out = in+frame(ping, payload), out+reply(pong, payload)
			}
		}
		in, out = in+frame(next, rest), out+reply(op, message)
	}
	return in + frame(bye, status(4000, "é")), out + reply(bye, status(4000, "é"))
}

func TestAnySplitGivesTheSameEchoes(t *testing.T) {
	simulate(t, Hooks{}, func(r *rig) {
		failures := map[uint16]int{}
		for seed := range uint64(400) {
			random := codectest.Random(seed)
			in, out := conversation(random)
			if m := compare(r, in, random); m.out != out {
				t.Fatalf("seed %d: the echoes are %q, want %q", seed, m.out, out)
			}
			failures[compare(r, string(codectest.Damage(random, []byte(in), "\x00\x01\x80\x81\x88\x89\xc0\xfe\xff")), random).code]++
		}
		if failures[1002] == 0 || failures[1007] == 0 || failures[1009] == 0 {
			t.Errorf("the damage drew only these codes: %v", failures)
		}
	})
}

func addSeeds(f *testing.F) {
	for seed := range uint64(20) {
		in, _ := conversation(codectest.Random(seed))
		f.Add(in, seed)
	}
}

// FuzzDecode is far quicker than FuzzServer, but sees no control frames.
func FuzzDecode(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, stream string, seed uint64) {
		m := model{in: stream}
		for m.step() {
		}
		codec, random, failure := websocket.Codec{MaxMessage: tunedLimit}, codectest.Random(seed), new(websocket.CloseError)
		var got []Message
		var held []byte
		for piece := range slices.Chunk([]byte(stream[:len(stream)-len(m.in)]), 1+random.IntN(1<<random.IntN(11))) {
			for held = append(held, piece...); len(held) > 0 && failure.Code == 0; {
				message, n, err := codec.Decode(held, false)
				if held = held[n:]; err != nil && !errors.Is(err, loop.Drop) && !errors.As(err, &failure) {
					t.Fatal(err)
				} else if n == 0 {
					break
				} else if err == nil {
					got = append(got, message.Clone())
				}
			}
		}
		same := func(a, b Message) bool { return a.Binary == b.Binary && string(a.Data) == string(b.Data) }
		if uint16(failure.Code) != m.code || !slices.EqualFunc(got, m.messages, same) {
			t.Errorf("got %v and %d, want %v and %d", got, failure.Code, m.messages, m.code)
		}
	})
}

func FuzzServer(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, stream string, seed uint64) {
		simulate(t, Hooks{}, func(r *rig) { compare(r, stream, codectest.Random(seed)) })
	})
}
