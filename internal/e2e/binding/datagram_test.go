package binding

import (
	"errors"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/binding/handler"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestDatagramsThatAreOwedOutliveTheClose(t *testing.T) {
	for _, listener := range []string{"datagram", "scattered"} {
		t.Run(listener, func(t *testing.T) {
			working, finish := make(chan struct{}), make(chan struct{})
			hooks := &handler.Hooks{Work: func() { close(working); <-finish }}
			s := start(t, hooks)
			bind, sockets := s.BindDatagram, int32(1)
			if listener == "scattered" {
				bind, sockets = s.BindScattered, 2
			}
			first := mustBind(t, bind, anyPort)
			at := first.Addr()
			owed := testkit.Dial(t, at)
			owed.Send("work\n")
			testkit.Receive(t, "the work", working)

			first.Close()
			second := mustBind(t, bind, at.String())
			testkit.Eventually(t, "the idle socket's OnClose", func() bool { return hooks.Closed.Load() == sockets-1 })
			for range 8 { // the old pipeline is held, so these are the new one's
				ask(testkit.Dial(t, at), at)
			}
			close(finish)
			owed.Expect("done\n")
			testkit.Eventually(t, "OnClose", func() bool { return hooks.Closed.Load() == sockets })
			ask(owed, at)
			equal(t, "addresses", s.addresses(listener), 1)

			second.Close()
			testkit.Eventually(t, "OnClose", func() bool { return hooks.Closed.Load() == 2*sockets })
			equal(t, "addresses", s.addresses(listener), 0)
		})
	}
}

func TestDatagramsThatHadArrivedAreAnswered(t *testing.T) {
	s := start(t, new(handler.Hooks))
	resume := stall(t, s.WorkerGroup())
	b := mustBind(t, s.BindDatagram, anyPort)
	c := testkit.Dial(t, b.Addr())
	for range 50 {
		c.Send("where\n")
	}
	b.Close()
	resume()
	for range 50 {
		c.Expect(b.Addr().String() + "\n")
	}
}

func TestAConstructorThatFailsClosesItsAddress(t *testing.T) {
	var calls atomic.Int32
	s := start(t, &handler.Hooks{Build: func() error {
		if calls.Add(1) == 1 {
			return errors.New("no such tenant")
		}
		return nil
	}})
	b := mustBind(t, s.BindScattered, anyPort)
	s.log.Await(t, "no such tenant")
	testkit.Eventually(t, "the close", func() bool { return s.addresses("scattered") == 0 })
	b.Close()
}

func TestAnAddressComesBackTwiceWhileAnAnswerIsOwed(t *testing.T) {
	for _, listener := range []string{"datagram", "scattered"} {
		t.Run(listener, func(t *testing.T) {
			working, finish := make(chan struct{}), make(chan struct{})
			hooks := &handler.Hooks{Work: func() { close(working); <-finish }}
			s := start(t, hooks)
			defer close(finish)
			bind := s.BindDatagram
			if listener == "scattered" {
				bind = s.BindScattered
			}
			first := mustBind(t, bind, anyPort)
			at := first.Addr()
			testkit.Dial(t, at).Send("work\n")
			testkit.Receive(t, "the work", working)
			first.Close()
			mustBind(t, bind, at.String()).Close()
			testkit.Eventually(t, "the second to close", func() bool { return s.addresses(listener) == 1 })

			mustBind(t, bind, at.String())
			for range 32 { // none may go to a socket that nobody reads
				ask(testkit.Dial(t, at), at)
			}
			_, err := bind(at.String())
			wantIs(t, err, syscall.EADDRINUSE)
		})
	}
}

func TestAnyPortIsNeverOneThatIsInUse(t *testing.T) {
	s := start(t, new(handler.Hooks))
	seen := map[string]bool{}
	for range 700 { // among which two would all but surely meet
		at := mustBind(t, s.BindScattered, anyPort).Addr().String()
		if seen[at] {
			t.Fatalf("%s was given twice, within %d binds", at, len(seen)+1)
		}
		seen[at] = true
	}
}
