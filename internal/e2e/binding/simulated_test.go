package binding

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/binding/handler"
	"github.com/loopgen/loopgen/internal/e2e/binding/ports"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func simulate(t *testing.T, hooks *handler.Hooks) (*looptest.Network[*ports.Server], server) {
	config, log := configure(t, hooks)
	n := looptest.Start(t, ports.New, config)
	return n, server{n.Server, log}
}

func TestSimulatedStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, s := simulate(t, new(handler.Hooks))
		b := mustBind(t, s.BindPlain, ":2121")
		old := n.DialTo(b.Addr())
		b.Close()
		for _, p := range []*looptest.Peer{old, n.DialTo(mustBind(t, s.BindPlain, ":2121").Addr())} {
			p.Send("where\n")
			p.Expect("127.0.0.1:2121\n")
		}
	})
}

func TestAClosedDatagramSocketTakesNothingNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hooks := &handler.Hooks{Work: func() { time.Sleep(time.Second) }}
		n, s := simulate(t, hooks)
		b := mustBind(t, s.BindDatagram, "127.0.0.1:53")
		p := n.DialTo(b.Addr())
		p.Send("work\n")
		b.Close()
		next := n.DialTo(mustBind(t, s.BindDatagram, "127.0.0.1:53").Addr())
		next.Send("where\n")
		next.Expect("127.0.0.1:53\n")
		n.Advance(time.Second)
		p.Expect("done\n")
		equal(t, "calls of OnClose", hooks.Closed.Load(), 1)
	})
}

func TestAClosedDatagramSocketHasTheShutdownTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, s := simulate(t, &handler.Hooks{Work: func() { time.Sleep(61 * time.Second) }})
		b := mustBind(t, s.BindDatagram, anyPort)
		n.DialTo(b.Addr()).Send("work\n")
		b.Close()
		n.Advance(59 * time.Second)
		equal(t, "addresses before", s.addresses("datagram"), 1)
		n.Advance(time.Second)
		equal(t, "addresses after", s.addresses("datagram"), 0)
	})
}

func TestLimitAndLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, s := simulate(t, new(handler.Hooks))
		testkit.Must(t, s.BossGroup().SetIORatio(100)) // one turn for all, since a simulated turn looks at every socket
		var last loop.Binding
		err := onLoop(t, s.BossGroup(), func() (err error) {
			for i := 0; i < 1<<16 && err == nil; i++ {
				last, err = s.BindPlain(fmt.Sprint("unix://", i))
			}
			return err
		})
		testkit.Must(t, err)
		_, err = s.BindPlain(anyPort)
		wantIs(t, err, loop.ErrFull)
		equal(t, "addresses", s.addresses("plain"), 1<<16)
		last.Close()
		mustBind(t, s.BindPlain, anyPort)
		n.Advance(time.Second)
		equal(t, "lines", strings.Count(s.log.String(), "listener=plain"), 10)
		s.log.Await(t, "more lines were suppressed")
	})
}
