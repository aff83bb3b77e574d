package websocket_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit/wstest"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A session is what a client sends, what comes back, and the code of the failure that
// follows, if any does.
type session struct {
	name     string
	in, want string
	code     uint16
}

// play sends each session whole, and a byte at a time if it is short.
func play(t *testing.T, sessions []session) {
	for _, s := range sessions {
		t.Run(s.name, func(t *testing.T) {
			simulate(t, Hooks{}, func(r *rig) {
				s.check(r, (*looptest.Peer).Send)
				if len(s.in) < 500 {
					s.check(r, (*looptest.Peer).Trickle)
				}
				r.expectLogged("level=ERROR", 0)
			})
		})
	}
}

func (s session) check(r *rig, send func(*looptest.Peer, string)) {
	p := r.open()
	if send(p, s.in); s.code != 0 {
		r.expectFailure(p, s.want, s.code)
		return
	}
	p.Expect(s.want)
	p.Send(frame(bye, ""))
	p.Expect(reply(bye, ""))
}

func TestLengths(t *testing.T) {
	var sessions []session
	for _, n := range []int{0, 1, 7, 8, 31, 33, 125, 126, 127, 128, 65535, 65536, 200_000} {
		payload := repeat("0123456789a", n/11+1)[:n]
		sessions = append(sessions, session{name: fmt.Sprint(n), in: frame(text, payload) + frame(data, payload), want: reply(text, payload) + reply(data, payload)})
	}
	play(t, append(sessions,
		session{"125 in 16 bits", "\x82\xfe\x00\x7d", "", 1002},
		session{"65535 in 64 bits", "\x82\xff\x00\x00\x00\x00\x00\x00\xff\xff", "", 1002},
		session{"2^63", wstest.Header(final|data, 1<<63), "", 1002},
		session{"2^63-1", wstest.Header(final|data, 1<<63-1), "", 1009},
		session{"2^32", wstest.Header(final|data, 1<<32), "", 1009},
		session{"16 MiB and 1", wstest.Header(final|data, 16<<20+1), "", 1009},
		session{"a fragment that would overflow the sum", fragment(data, "a") + wstest.Header(more, 1<<63-1), "", 1009},
	))
}

// The masked frames in section 5.7 of the RFC.
func TestTheExamplesOfTheRFC(t *testing.T) {
	const hello = "\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58"
	play(t, []session{{name: "text", in: "\x81" + hello, want: "\x81\x05Hello"}, {name: "ping", in: "\x89" + hello, want: "\x8a\x05Hello"}})
}

func TestHeaders(t *testing.T) {
	before, after := frame(text, "a"), frame(ping, "")
	sessions := []session{
		{"unmasked", before + reply(text, "b") + after, reply(text, "a"), 1002},
		{"unmasked ping", reply(ping, ""), "", 1002},
	}
	for bits := byte(0x10); bits <= 0x70; bits += 0x10 {
		for _, op := range []byte{text, ping, bye} {
			sessions = append(sessions, session{fmt.Sprintf("reserved %#x", bits|op), before + frame(bits|op, "") + after, reply(text, "a"), 1002})
		}
	}
	for _, op := range []byte{3, 4, 5, 6, 7, 11, 12, 13, 14, 15} {
		sessions = append(sessions, session{fmt.Sprint("opcode ", op), before + frame(op, "b") + after, reply(text, "a"), 1002})
	}
	play(t, sessions)
}

func TestControlFrames(t *testing.T) {
	longest := repeat("\xfe", 125)
	play(t, []session{
		{name: "pings", in: frame(ping, "") + frame(ping, "a") + frame(ping, longest), want: reply(pong, "") + reply(pong, "a") + reply(pong, longest)},
		{name: "a pong that nobody asked for", in: frame(pong, "a") + frame(ping, "b"), want: reply(pong, "b")},
		{"a long ping", frame(ping, longest+"a"), "", 1002},
		{"a long pong", frame(pong, longest+"a"), "", 1002},
		{"a long close", frame(bye, status(1000, repeat("a", 124))), "", 1002},
		{"a ping in fragments", fragment(ping, "a") + frame(more, "b"), "", 1002},
		{"a pong in fragments", fragment(pong, "a") + frame(more, "b"), "", 1002},
		{"a close in fragments", fragment(bye, "") + frame(more, ""), "", 1002},
	})
}

func byteByByte(size int) session {
	return session{name: "a byte each", in: fragment(data, "") + repeat(fragment(more, "\xff"), size) + frame(more, ""), want: reply(data, repeat("\xff", size))}
}

func TestFragments_Slow(t *testing.T) { play(t, []session{byteByByte(70_000)}) }

func TestFragments(t *testing.T) {
	play(t, []session{
		{name: "two messages", in: repeat(fragment(text, "a")+fragment(more, "bcdef")+frame(more, "g"), 2), want: repeat(reply(text, "abcdefg"), 2)},
		{name: "empty ones", in: fragment(data, "") + fragment(more, "") + frame(more, ""), want: reply(data, "")},
		{name: "empty ends", in: fragment(text, "") + fragment(more, "a") + frame(more, ""), want: reply(text, "a")},
		byteByByte(1000),
		{
			name: "control frames between", in: fragment(text, "a") + frame(ping, "1") + fragment(more, "b") + frame(pong, "") + frame(ping, "2") + frame(more, "c"),
			want: reply(pong, "1") + reply(pong, "2") + reply(text, "abc"),
		},
		{name: "a ping is answered at once", in: fragment(text, "a") + frame(ping, "1"), want: reply(pong, "1")},
		{"nothing to continue", fragment(more, "a"), "", 1002},
		{"nothing to end", frame(text, "a") + frame(more, "b"), reply(text, "a"), 1002},
		{"ended twice", fragment(text, "a") + frame(more, "b") + frame(more, "c"), reply(text, "ab"), 1002},
		{"a message inside another", fragment(text, "a") + frame(text, "b"), "", 1002},
		{"a message inside an empty one", fragment(data, "") + fragment(text, "b"), "", 1002},
	})
}

func TestUTF8(t *testing.T) {
	const valid = "\x00\x7f\u0080\u07ff\u0800\ud7ff\ue000\ufeff\ufffd\uffff\U00010000\U0010ffff κόσμε"
	var sessions []session
	for i := range len(valid) + 1 {
		sessions = append(sessions, session{
			name: fmt.Sprint("cut at ", i), in: fragment(text, valid[:i]) + frame(ping, "\xff") + frame(more, valid[i:]) + frame(text, valid),
			want: reply(pong, "\xff") + repeat(reply(text, valid), 2),
		})
	}
	// Each ends at the first byte that no other could make good.
	for _, bad := range []string{
		"\x80", "\xbf", "é\xa9", "\xc0", "\xc1", "\xc2a", "\xc2\xc2", "\xe0\x9f", "\xe2\x82a", "\xed\xa0", "\xed\xbf",
		"\xf0\x8f", "\xf0\x9f\x98a", "\xf4\x90", "\xf5", "\xf8", "\xfe", "\xff",
	} {
		long, last := frame(text, "ok"+bad+"unsent"), len(bad)-1
		sessions = append(sessions,
			session{fmt.Sprintf("%x", bad), frame(data, bad) + long, reply(data, bad), 1007},
			session{fmt.Sprintf("%x before the frame ends", bad), long[:len(long)-len("unsent")], "", 1007},
			session{fmt.Sprintf("%x before the message ends", bad), fragment(text, "ok"+bad[:last]) + fragment(more, bad[last:]), "", 1007},
			session{fmt.Sprintf("%x as a reason", bad), frame(bye, status(1000, bad)), "", 1007},
		)
	}
	for _, short := range []string{"\xc2", "\xe2\x82", "\xf0\x9f\x98"} {
		sessions = append(sessions,
			session{fmt.Sprintf("%x at the end", short), frame(text, short), "", 1007},
			session{fmt.Sprintf("%x before an empty end", short), fragment(text, short) + frame(more, ""), "", 1007},
		)
	}
	play(t, sessions)
}

func TestMaxMessage(t *testing.T) {
	half := repeat("a", 500)
	simulate(t, Hooks{}, func(r *rig) {
		p := r.tuned()
		p.Send(frame(text, half+half) + repeat(fragment(text, half)+frame(ping, "")+frame(more, half), 2))
		p.Expect(reply(text, half+half) + repeat(reply(pong, "")+reply(text, half+half), 2))
		p.Send(fragment(text, half) + wstest.Header(more, 501))
		r.expectFailure(p, "", 1009)
		r.expectCause(websocket.CloseError{Code: websocket.MessageTooBig, Reason: "the message is too big"})
	})
}

func TestMaxReadBuffer(t *testing.T) {
	simulate(t, Hooks{}, func(r *rig) {
		p, payload := r.openAt(r.Server.ExactAddr(), "/"), repeat("a", 128<<10)
		whole := frame(text, payload)
		p.Send(whole[:len(whole)-1]) // with its header, more than the buffer holds
		p.Send(whole[len(whole)-1:])
		p.Expect(reply(text, payload))

		p = r.openAt(r.Server.CrampedAddr(), "/")
		p.Send(frame(text, payload+payload))
		r.expectFailure(p, "", 1009)
	})
}

func TestTextThatIsNotUTF8IsNotWritten(t *testing.T) {
	retry := func(c Conn, m Message) error {
		if c.Write(Message{Data: m.Data}) != nil {
			return c.Write(websocket.Binary(m.Data))
		}
		return nil
	}
	simulate(t, Hooks{Message: retry}, func(r *rig) {
		p := r.open()
		p.Send(frame(data, "a") + frame(data, "\xff"))
		p.Expect(reply(text, "a") + reply(data, "\xff"))
	})
}

func TestAMessageCanBeSentOnAndAppendedTo(t *testing.T) {
	twice := func(c Conn, m Message) error {
		return errors.Join(c.Ref().Send(m), c.Write(websocket.Binary(append(m.Data, '!'))))
	}
	simulate(t, Hooks{Message: twice}, func(r *rig) {
		p := r.open()
		p.Send(frame(text, "a") + frame(data, "b"))
		p.Expect(reply(data, "a!") + reply(data, "b!") + reply(text, "a") + reply(data, "b"))
	})
}
