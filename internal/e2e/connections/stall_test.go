package connections

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/gen"
)

func TestStalledExcusesASlowTurn(t *testing.T) {
	slow := when("slow", func(c Conn) error { time.Sleep(2 * time.Second); return c.Write([]byte("done")) })
	onFakeClock(t, Script{Hooks: Hooks{Message: slow}}, func(t *testing.T, s *server, n network) {
		p := n.DialTo(s.TimedAddr())
		c := <-s.opened
		n.Advance(900 * time.Microsecond)
		p.Send("slow\n")
		n.Advance(2*time.Second + 200*time.Microsecond)
		p.Expect("done\n")
		testkit.Must(t, c.Ref().Do(func(c Conn) {
			if got := gen.ScopeOf(c).Transport().Stalled(); got > 2*time.Millisecond {
				t.Errorf("the peer is blamed for %v, but has had 200µs", got)
			}
		}))
		synctest.Wait()
	})
}

func TestASwitchEndsTheDrainsWatchdog(t *testing.T) {
	var w Witness
	onFakeClock(t, Script{Witness: func(got Witness) error { w = got; return nil }}, func(t *testing.T, s *server, n network) {
		p := n.DialTo(s.SwitchingAddr())
		c := <-s.opened
		backUp(t, c)
		testkit.Must(t, c.Ref().Do(func(c Conn) { c.Finish() }))
		synctest.Wait()
		testkit.Must(t, c.Ref().Do(func(c Conn) { _ = w.Raw.Switch(c, Plain{basic{hooks: new(Hooks)}}) }))
		n.Advance(10 * time.Minute)
		equal(t, "aborted", p.Aborted(), false)
		p.Reset()
	})
}

func TestAPeerThatOnlySendsIsStalled(t *testing.T) {
	onFakeClock(t, Script{}, func(t *testing.T, s *server, n network) {
		p := n.DialTo(s.CappedAddr())
		c := <-s.opened
		p.Stall()
		for range 10 {
			p.Send("x\n")
			n.Advance(time.Second)
		}
		testkit.Must(t, c.Ref().Do(func(c Conn) {
			equal(t, "it has stalled for 9 s", gen.ScopeOf(c).Transport().Stalled() > 9*time.Second, true)
		}))
		synctest.Wait()
		p.Reset()
	})
}
