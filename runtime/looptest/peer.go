package looptest

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/runtime/internal/memnet"
)

// A link is what the far end of a connection can do, whatever it carries.
type link struct {
	t    testing.TB
	conn *memnet.Conn
}

func (l link) status() memnet.Status {
	synctest.Wait()
	return l.conn.Status()
}

func (l link) send(data string) {
	l.t.Helper()
	switch s := l.status(); {
	case s.Finished:
		l.t.Fatal("looptest: Send after the test's own Close, CloseWrite or Reset")
	case s.Unread+len(data) > memnet.Capacity:
		l.t.Fatalf("looptest: Send would leave the server more than %d MiB to read", memnet.Capacity>>20)
	}
	var err error
	step(func() { _, err = l.conn.Write([]byte(data)) })
	if err != nil && !l.Closed() {
		l.t.Fatalf("looptest: %v", err)
	}
}

func (l link) take() (pieces []string) {
	step(func() { pieces = l.conn.Take() })
	return pieces
}

// CloseWrite ends the input, as a FIN does. Output still arrives.
func (l link) CloseWrite() { step(func() { _ = l.conn.CloseWrite() }) }

// Close hangs up in good order.
func (l link) Close() { step(func() { _ = l.conn.Close() }) }

// Reset breaks the connection, as a peer that crashes does.
func (l link) Reset() { step(l.conn.Reset) }

// Stall stops reading. No buffer lies between, so from now on every byte that
// the server writes counts towards its watermarks. Datagrams are lost.
func (l link) Stall() { step(func() { l.conn.SetStalled(true) }) }

// Unstall undoes Stall.
func (l link) Unstall() { step(func() { l.conn.SetStalled(false) }) }

// Closed reports whether the server has ended its output, in good order or with
// a reset.
func (l link) Closed() bool {
	s := l.status()
	return s.EOF || s.Reset
}

// Aborted reports whether the server has reset the connection.
func (l link) Aborted() bool { return l.status().Reset }

func (l link) state() string {
	switch s := l.status(); {
	case s.Reset:
		return "the server has reset the connection"
	case s.EOF:
		return "the server has closed the connection"
	}
	return "the connection is open"
}

// mismatch fails the test. The server's memory is poisoned with 0xDB.
func (l link) mismatch(got, want string, poisoned bool) {
	l.t.Helper()
	hint := ""
	if poisoned {
		hint = "\n0xDB is what borrowed memory holds once its callback has returned: copy what you keep, with bytes.Clone or the message's Clone"
	}
	l.t.Fatalf("looptest: wrong output, and %s\n got: %s\nwant: %s%s", l.state(), got, want, hint)
}

// morePoison reports whether got has poison that want does not account for.
func morePoison(got, want string) bool {
	return strings.Count(got, "\xdb") > strings.Count(want, "\xdb")
}

// A Peer is the far end of a connection: a client, or an upstream that the
// server has dialed. Call its methods from the test's goroutine. Each returns
// once the server has done all that it can without the clock moving.
type Peer struct{ link }

// Send sends data in one piece; on UDP, as one datagram. What is sent after the
// server has closed is lost.
func (p *Peer) Send(data string) {
	p.t.Helper()
	p.send(data)
}

// Trickle sends data a byte at a time, each in a read of its own.
func (p *Peer) Trickle(data string) {
	p.t.Helper()
	for i := range len(data) {
		p.send(data[i : i+1])
	}
}

// Output takes all that the server has sent since the last look.
func (p *Peer) Output() string { return strings.Join(p.take(), "") }

// Datagrams is Output for UDP, with each datagram apart.
func (p *Peer) Datagrams() []string { return p.take() }

// Expect fails the test unless Output is exactly want. Expect("") checks for
// silence.
func (p *Peer) Expect(want string) {
	p.t.Helper()
	got := p.Output()
	if got == want {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	p.mismatch(excerpt(got, same), excerpt(want, same), morePoison(got, want))
}

// excerpt quotes text, or if that is long, the part around an offset.
func excerpt(text string, at int) string {
	const margin = 200
	if len(text) <= 2*margin && at <= 2*margin {
		return fmt.Sprintf("%q", text)
	}
	from := max(at-margin, 0)
	return fmt.Sprintf("%q (from byte %d of %d)", text[from:min(at+margin, len(text))], from, len(text))
}

// ExpectEOF fails the test unless the server has closed in good order, and no
// output is left.
func (p *Peer) ExpectEOF() {
	p.t.Helper()
	if p.Expect(""); !p.status().EOF {
		p.t.Fatalf("looptest: want the end of the output, but %s", p.state())
	}
}

// Unread counts the bytes of a stream that the server has yet to read, as when
// it is paused.
func (p *Peer) Unread() int { return p.status().Unread }

// Conn returns the same end as a net.Conn, for a client library, on any
// goroutine of the bubble. While all are blocked, as in a Read, the clock runs.
func (p *Peer) Conn() net.Conn { return p.conn }
