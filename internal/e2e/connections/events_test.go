package connections

import (
	"context"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	forward  = "codec first second last"
	backward = "last second first codec"
)

func TestEventOrder(t *testing.T) {
	s := start(t, Script{})
	p := s.connect(s.FullAddr())
	p.ping()
	equal(t, "OnMessage", s.saw("message"), "first second last")
	equal(t, "OnWrite", s.saw("write"), "second first codec")
	p.on(func(c Conn) { _ = c.Write([]byte(big)) })
	p.Expect(big + "\n")
	p.CloseWrite()
	testkit.Eventually(t, "OnEOF", func() bool { return s.saw("eof") != "" })
	testkit.Must(t, s.Shutdown(t.Context()))
	for _, event := range []string{"open", "writable", "eof", "shutdown"} {
		equal(t, event, s.saw(event), forward)
	}
	equal(t, "OnClose", s.saw("close"), backward)
	s.expectClose(nil)
}

func TestDrop(t *testing.T) {
	drop := func(word string) func([]byte) error {
		return func(msg []byte) error {
			if string(msg) == word {
				return loop.Drop
			}
			return nil
		}
	}
	s := start(t, Script{
		Decode: drop("codec"),
		First:  Hooks{Message: func(_ Conn, msg []byte) error { return drop("in")(msg) }, Write: drop("out")},
	})
	p := s.connect(s.FullAddr())
	p.Send("a\ncodec\nb\nin\nc\nout\nd\n")
	p.Expect("a\nb\nc\nd\n")
	equal(t, "OnError", s.saw("error"), "")
}

// origins are the places where a handler's code runs, each set up to run f
// after the client has sent a line, and the OnErrors that its error reaches.
var origins = map[string]struct {
	script  func(s *Script, f func() error)
	reaches string
}{
	"OnOpen":     {func(s *Script, f func() error) { s.First.Open = always(f) }, "first codec"},
	"Decode":     {func(s *Script, f func() error) { s.Decode = func([]byte) error { return f() } }, backward},
	"a stage":    {func(s *Script, f func() error) { s.Second.Message = when("go", always(f)) }, "second first codec"},
	"OnMessage":  {func(s *Script, f func() error) { s.Message = when("go", always(f)) }, backward},
	"OnWrite":    {func(s *Script, f func() error) { s.Second.Write = func([]byte) error { return f() } }, backward},
	"OnEOF":      {func(s *Script, f func() error) { s.Second.EOF = always(f) }, "second first codec"},
	"OnIdle":     {func(s *Script, f func() error) { s.Codec.Idle = func(Conn, loop.Idle) error { return f() } }, "codec"},
	"OnWritable": {func(s *Script, f func() error) { s.Open, s.First.Writable = say(big), always(f) }, "first codec"},
	"a timer": {func(s *Script, f func() error) {
		s.First.Open = func(c Conn) error { c.After(0, always(f)); return nil }
	}, "first codec"},
	"work": {func(s *Script, f func() error) {
		s.First.Message = when("go", func(c Conn) error { return c.Await(func(context.Context) error { return f() }, nil) })
	}, "first codec"},
	"then": {func(s *Script, f func() error) {
		s.Second.Message = when("go", func(c Conn) error { return c.Await(noWork, func(Conn, error) error { return f() }) })
	}, "second first codec"},
	"Send": {func(s *Script, f func() error) {
		s.Message = func(c Conn, msg []byte) error { return c.Ref().Send(msg) }
		s.Codec.Write = func([]byte) error { return f() }
	}, backward},
}

func always(f func() error) func(Conn) error { return func(Conn) error { return f() } }

// forEachOrigin checks the path of f's failure from each origin, and hands over
// the server once the connection has closed.
func forEachOrigin(t *testing.T, f func() error, check func(*testing.T, *server)) {
	for name, origin := range origins {
		t.Run(name, func(t *testing.T) {
			var script Script
			origin.script(&script, f)
			script.Codec.Error = func(c Conn, err error) error {
				_ = say("sorry")(c) // unencoded, since this is the codec
				return err
			}
			s := start(t, script)
			bystander, addr := testkit.Dial(t, s.StatefulAddr()), s.FullAddr()
			if name == "OnIdle" {
				addr = s.IdleAddr()
			}
			client := peer{Client: testkit.Dial(t, addr), t: t}
			client.pour("go\n")
			if rest := client.Rest(); !strings.HasSuffix(rest, "sorry") {
				t.Errorf("OnError's write is missing from %.100q", rest)
			}
			check(t, s)
			equal(t, "OnError", s.saw("error"), origin.reaches)
			testkit.Eventually(t, "every OnClose", func() bool { return s.saw("close") == backward })
			bystander.Send("\n")
			bystander.Expect("1 1 1\n")
		})
	}
}

func TestErrorOrigins(t *testing.T) {
	forEachOrigin(t, func() error { return errTest }, func(_ *testing.T, s *server) { s.expectClose(errTest) })
}

func explode() error { panic(errTest) }

func TestPanicOrigins(t *testing.T) {
	forEachOrigin(t, explode, func(t *testing.T, s *server) {
		isA[*loop.PanicError](t, s.cause())
		s.log.Await(t, "connections.explode")
	})
}

// A decoder's panic belongs to no handler, whichever ran last.
func TestDecodePanicAfterAMessage(t *testing.T) {
	s := start(t, Script{
		Decode: func(line []byte) error {
			if string(line) == "bad" {
				return explode()
			}
			return nil
		},
		First: Hooks{Message: func(Conn, []byte) error { return loop.Drop }},
	})
	s.connect(s.FullAddr()).Send("good\nbad\n")
	isA[*loop.PanicError](t, s.cause())
	equal(t, "OnError", s.saw("error"), backward)
}

func handled(Conn, error) error { return nil }

func TestHandledError(t *testing.T) {
	s := start(t, Script{Second: Hooks{Error: handled}, Hooks: Hooks{Message: when("bad", func(Conn) error { return errTest })}})
	p := s.connect(s.FullAddr())
	p.Send("a\nbad\nb\n")
	p.Expect("a\nb\n")
	equal(t, "OnError", s.saw("error"), "last second")
	s.expectOpen()
}

func TestUnhandledErrorClosesAfterWhatWasWritten(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{Message: when("bad", func(Conn) error { return errTest })}})
	p := s.connect(s.PlainAddr())
	p.Send("a\nbad\nb\n")
	p.Expect("a\n")
	p.expectReset() // since b was never handled
	s.expectClose(errTest)
	s.log.Await(t, errTest.Error())
}

func TestSomeErrorsAlwaysClose(t *testing.T) {
	for name, c := range map[string]struct {
		script Script
		input  string
		check  func(*testing.T, error)
	}{
		"decode":        {Script{Decode: func([]byte) error { return errTest }}, "x\n", isA[*loop.DecodeError]},
		"panic":         {Script{First: Hooks{Message: when("x", always(explode))}}, "x\n", isA[*loop.PanicError]},
		"leftovers":     {Script{}, "x", func(t *testing.T, err error) { is(t, "the cause", err, io.ErrUnexpectedEOF) }},
		"endless frame": {Script{}, strings.Repeat("x", 1<<20), func(t *testing.T, err error) { is(t, "the cause", err, loop.ErrReadOverflow) }},
	} {
		t.Run(name, func(t *testing.T) {
			c.script.First.Error = func(c Conn, _ error) error { return say("sorry")(c) }
			s := start(t, c.script)
			p := s.connect(s.FullAddr())
			p.pour(c.input)
			equal(t, "the output", p.Rest(), "sorry\n")
			c.check(t, s.cause())
			equal(t, "OnEOF", s.saw("eof"), "")
		})
	}
}

func TestIOErrorGoesOnlyToOnClose(t *testing.T) {
	s := start(t, Script{})
	s.connect(s.FullAddr()).Reset()
	s.expectClose(syscall.ECONNRESET)
	equal(t, "OnError and OnEOF", s.saw("error")+s.saw("eof"), "")
}

func TestPanicsOnTheWayOut(t *testing.T) {
	s := start(t, Script{Hooks: Hooks{
		Error: func(Conn, error) error { panic("in OnError") },
		Close: func(Conn, error) { panic("in OnClose") },
	}})
	p := s.connect(s.FullAddr())
	testkit.Must(t, p.c.Ref().Do(func(Conn) { panic("in a task") }))
	equal(t, "the output", p.Rest(), "")
	for _, place := range []string{"in a task", "in OnError", "in OnClose"} {
		s.log.Await(t, place)
	}
	equal(t, "OnClose", s.saw("close"), backward)
	s.connect(s.PlainAddr()).ping()
}

func TestConstructorFails(t *testing.T) {
	for name, fail := range map[string]func() error{"error": func() error { return errTest }, "panic": explode} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Script{New: fail})
			equal(t, "the output", testkit.Dial(t, s.PlainAddr()).Rest(), "")
			s.log.Await(t, errTest.Error())
			s.connect(s.FullAddr()).ping()
			s.expectOpen()
		})
	}
}

// A nil pointer in an error panics in its own Error and Unwrap.
func TestErrorThatPanics(t *testing.T) {
	broken := func() error { return (*fs.PathError)(nil) }
	s := start(t, Script{Hooks: Hooks{Message: when("bad", always(broken))}})
	p := s.connect(s.PlainAddr())
	p.Send("bad\n")
	p.expectReset()
	s.connect(s.PlainAddr()).ping()
}

func TestErrorsCannotFloodTheLog(t *testing.T) {
	script := Script{Hooks: Hooks{Open: func(Conn) error { return errTest }}}
	onFakeClock(t, script, func(t *testing.T, s *server, n network) {
		for second := 1; second <= 2; second++ {
			for range 100 {
				n.DialTo(s.PlainAddr())
				s.expectClose(errTest)
			}
			n.Advance(time.Second)
			equal(t, "lines, at ten a second", strings.Count(s.log.String(), errTest.Error()), 10*second)
			equal(t, "counts of the rest", strings.Count(s.log.String(), "suppressed=90"), second)
		}
	})
}
