package tls_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/tls/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptls"
)

func TestAByteAtATime(t *testing.T) {
	eachVersion(t, func(t *testing.T, config *tls.Config) {
		synctest.Test(t, func(t *testing.T) {
			s, n := simulate(t, Hooks{})
			config.Certificates = clientPair.Certificates()
			raw := n.DialTo(s.MutualAddr())
			p := over(t, &tap{raw.Conn(), func(b []byte) (int, error) { raw.Trickle(string(b)); return len(b), nil }}, config)
			for _, size := range []int{1, 300, 2000} {
				p.Send(noise(size))
				p.Expect(noise(size))
			}
			p.CloseWrite()
			equal(t, "the rest", p.Rest(), "")
			is(t, "the cause", s.cause(), nil)
		})
	})
}

// corked returns a client that holds back what it writes after its hello. In TLS
// 1.3, that includes the end of the handshake.
func corked(t *testing.T, conn net.Conn) (p peer, held *bytes.Buffer) {
	held, wire := new(bytes.Buffer), &tap{Conn: conn}
	wire.write = func(hello []byte) (int, error) { wire.write = held.Write; return conn.Write(hello) }
	p = over(t, wire, trusting(tls.VersionTLS13))
	testkit.Must(t, p.tls.Handshake())
	return p, held
}

func TestRecordsMergedWithTheHandshake(t *testing.T) {
	s := start(t, Hooks{})
	for _, records := range []int{0, 1, 3000} {
		raw := testkit.Dial(t, s.FilesAddr())
		p, held := corked(t, raw.Conn)
		for range records {
			p.Send("record")
		}
		p.CloseWrite() // close_notify alone, with no FIN to wake the loop
		raw.Send(held.String())
		equal(t, "the echo", p.Rest(), strings.Repeat("record", records))
		is(t, "the cause", s.cause(), nil)
	}
}

// Such a client resets, since it has not read the session tickets.
func TestSendAndResetDuringTheLastStep(t *testing.T) {
	verifying, reset, heard := make(chan bool), make(chan bool), ""
	s := start(t, Hooks{Message: func(_ Conn, msg []byte) error { heard += string(msg); return nil }}, func(c *fixture.Config) {
		c.GivenTLS = givenTLS.Clone()
		c.GivenTLS.ClientAuth = tls.RequestClientCert
		c.GivenTLS.VerifyConnection = func(tls.ConnectionState) error { verifying <- true; <-reset; return nil }
	})
	raw := testkit.Dial(t, s.GivenAddr())
	p, held := corked(t, raw.Conn)
	p.Send("last words")
	raw.Send(held.String())
	testkit.Receive(t, "the last step", verifying)
	raw.Reset()
	for range 4 {
		s.on(func() {})
	}
	close(reset)
	_ = s.cause()
	equal(t, "what the handler heard", heard, "last words")
}

func TestHoldsWithRecordsBuffered(t *testing.T) {
	holds := map[string]func(Conn, []byte) error{
		"pause": func(c Conn, msg []byte) error {
			c.Pause()
			c.After(time.Second, func(c Conn) error { c.Resume(); return nil })
			return c.Write(msg)
		},
		"await": func(c Conn, msg []byte) error {
			return c.Await(func(context.Context) error { time.Sleep(time.Second); return nil }, func(c Conn, _ error) error { return c.Write(msg) })
		},
	}
	for name, hold := range holds {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, n := simulate(t, Hooks{Message: hold})
				raw := n.Dial()
				p, held := corked(t, raw.Conn())
				p.Send(noise(300 << 10))
				p.CloseWrite()
				raw.Send(held.String())
				equal(t, "the held connection stopped reading", raw.Unread() > 200<<10, true)
				testkit.Must(t, p.SetDeadline(time.Time{}))
				equal(t, "the echo", p.Rest(), noise(300<<10))
				is(t, "the cause", s.cause(), nil)
			})
		})
	}
}

func TestBackpressureOnALargeTransfer(t *testing.T) {
	eachVersion(t, func(t *testing.T, config *tls.Config) {
		handled, data := 0, noise(16<<20)
		s := start(t, Hooks{Message: func(c Conn, msg []byte) error { handled += len(msg); return c.Write(msg) }})
		p, sent := dial(t, s.FilesAddr(), config), make(chan error, 1)
		testkit.Must(t, p.socket().SetReadBuffer(256<<10))
		go func() {
			_, err := io.WriteString(p.tls, data)
			if err == nil {
				err = p.tls.CloseWrite()
			}
			sent <- err
		}()
		c := s.conn()
		testkit.Eventually(t, "the output to back up", func() (full bool) {
			s.on(func() { full = !c.Writable() })
			return full
		})
		s.on(func() { equal(t, "the input is held", handled < 2<<20, true) })
		equal(t, "the echo", p.Rest(), data)
		testkit.Must(t, <-sent)
		is(t, "the cause", s.cause(), nil)
	})
}

func TestLargeWriteThenClose(t *testing.T) {
	data := noise(8 << 20)
	s := start(t, Hooks{Open: func(c Conn) error { defer c.Close(nil); return c.Write([]byte(data)) }})
	p := dial(t, s.FilesAddr(), trusting(0))
	p.Send("not read")
	equal(t, "the output", p.Rest(), data)
}

func TestPeerHalfCloses(t *testing.T) {
	eachVersion(t, func(t *testing.T, config *tls.Config) {
		s := start(t, Hooks{EOF: func(c Conn) error { return c.Write([]byte("eof")) }})
		for _, end := range []func(peer) error{
			func(p peer) error { return p.tls.CloseWrite() },
			func(p peer) error { return p.socket().CloseWrite() }, // with no close_notify
		} {
			p := dial(t, s.FilesAddr(), config)
			p.Send("last")
			testkit.Must(t, end(p))
			p.Expect("lasteof")
			testkit.Must(t, s.conn().Ref().Do(func(c Conn) { _ = c.Write([]byte("later")); c.Close(nil) }))
			equal(t, "the rest", p.Rest(), "later")
			is(t, "the cause", s.cause(), nil)
		}
	})
}

func TestHandlerHalfCloses(t *testing.T) {
	eachVersion(t, func(t *testing.T, config *tls.Config) {
		heard := ""
		s := start(t, Hooks{
			Open:    func(c Conn) error { return c.CloseWrite() },
			Message: func(_ Conn, msg []byte) error { heard += string(msg); return nil },
		})
		p := dial(t, s.FilesAddr(), config)
		equal(t, "the output", p.Rest(), "")
		_, err := p.socket().Read(make([]byte, 1))
		is(t, "what follows close_notify", err, io.EOF)
		p.Send("still here")
		p.CloseWrite()
		is(t, "the cause", s.cause(), nil)
		equal(t, "what the handler heard", heard, "still here")
	})
}

// noFIN makes the end of the socket an error, so that only close_notify is EOF.
type noFIN struct{ net.Conn }

func (c noFIN) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if err != nil {
		err = errTest
	}
	return n, err
}

func TestOnlyAnOrderlyCloseNotifies(t *testing.T) {
	eachVersion(t, func(t *testing.T, config *tls.Config) {
		s := start(t, Hooks{})
		for want, end := range map[error]func(Conn){io.EOF: func(c Conn) { c.Close(nil) }, errTest: func(c Conn) { c.Abort(nil) }} {
			p := over(t, noFIN{testkit.Dial(t, s.FilesAddr()).Conn}, config)
			p.ping()
			testkit.Must(t, s.conn().Ref().Do(end))
			_, err := p.Read(make([]byte, 1))
			is(t, "the end of the stream", err, want)
		}
	})
}

func TestDamagedRecord(t *testing.T) {
	for want, damage := range map[string]func([]byte) []byte{
		"bad record MAC": func(b []byte) []byte { b[len(b)-1]++; return b },
		"unexpected EOF": func(b []byte) []byte { return b[:len(b)-1] },
	} {
		t.Run(want, func(t *testing.T) {
			heard := ""
			s := start(t, Hooks{Message: func(_ Conn, msg []byte) error { heard += string(msg); return nil }})
			raw := testkit.Dial(t, s.FilesAddr())
			p, held := corked(t, raw.Conn)
			p.Send("sound")
			p.Send("damaged")
			raw.Send(string(damage(held.Bytes())))
			_ = raw.Conn.(*net.TCPConn).CloseWrite() // which may meet the reset
			says(t, s.cause(), want)
			s.log.Await(t, want)
			equal(t, "what the handler heard", heard, "sound")
		})
	}
}

func TestALineThatMayBeCutShortIsNotDelivered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		heard := ""
		s, n := simulate(t, Hooks{Message: func(_ Conn, msg []byte) error { heard += string(msg) + ";"; return nil }})
		whole := over(t, n.DialTo(s.LinesAddr()).Conn(), trusting(0))
		whole.Send("pay 100\npay 200")
		whole.CloseWrite()
		is(t, "the cause", s.cause(), nil)
		equal(t, "truncated after close_notify", s.truncated(s.conn()), false)

		raw := n.DialTo(s.LinesAddr())
		over(t, raw.Conn(), trusting(0)).Send("pay 300\npay 4")
		raw.CloseWrite()
		is(t, "the cause", s.cause(), io.ErrUnexpectedEOF)
		equal(t, "truncated after a FIN", s.truncated(s.conn()), true)
		equal(t, "what the handler heard", heard, "pay 100;pay 200;pay 300;")
		s.log.Await(t, "unexpected EOF")
	})
}

func (s *server) truncated(c Conn) (truncated bool) {
	s.on(func() { truncated = looptls.Truncated(c) })
	return truncated
}

func TestCloseLingersForTheRestOfARecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, n := simulate(t, Hooks{Message: func(c Conn, msg []byte) error { defer c.Close(nil); return c.Write(msg) }})
		raw := n.Dial()
		p, held := corked(t, raw.Conn())
		p.Send("answered")
		p.Send("on its way")
		raw.Send(string(held.Next(held.Len() - 2)))
		for held.Len() > 0 { // a closed socket would answer the first with a reset, and fail the second
			_, err := raw.Conn().Write(held.Next(1))
			testkit.Must(t, err)
		}
		equal(t, "the output", p.Rest(), "answered")
	})
}

func TestShutdownSendsWhatIsQueued(t *testing.T) {
	data := noise(4 << 20)
	s := start(t, Hooks{Open: func(c Conn) error { return c.Write([]byte(data)) }})
	p := over(t, noFIN{testkit.Dial(t, s.FilesAddr()).Conn}, trusting(0))
	p.Expect(data[:1])
	stopped := make(chan error, 1)
	go func() { stopped <- s.Shutdown(t.Context()) }()
	s.log.Await(t, "shutting down")
	equal(t, "the output", p.Rest(), data[1:])
	testkit.Must(t, p.Close())
	testkit.Must(t, <-stopped)
}
