package replies

import (
	"strings"
	"testing"
	"time"
)

const budget = 64 << 20 // as in the spec

func TestEarlyAnswersStayWithinTheBudget(t *testing.T) {
	simulate(t, func(w world) {
		var open []reply
		w.Hook = func(r reply, _ Message) error { open = append(open, r); return nil }
		p := w.DialTo(w.Server.WideAddr())
		p.Send(strings.Repeat("hook\n", 200))
		large := make([]byte, 1<<20)
		for _, r := range open[1:] {
			w.onLoop(func() { _ = r.Send(large) })
			if used := w.Server.Stats().Memory.Used; used > budget+4<<20 {
				w.t.Fatalf("%d bytes are held", used)
			}
		}
		equal(w.t, "aborted", p.Aborted(), true)
		w.logged("dropping a connection to free memory")
	})
}

func TestOverlappingWorkStaysWithinTheBudget(t *testing.T) {
	simulate(t, func(w world) {
		for _, name := range []string{"a", "b", "c", "d"} {
			w.DialTo(w.Server.SingleAddr()).Send("block " + name + "\n")
		}
		p := w.DialTo(w.Server.RoomyAddr())
		sent := 0
		for ; p.Unread() == 0; sent++ {
			if sent == 7 {
				w.t.Fatal("more than the budget has been read")
			}
			p.Send("quick " + strings.Repeat("x", 12<<20) + "\n")
		}
		w.finish("a")
		answers := 0
		for range 100 {
			w.Advance(10 * time.Millisecond)
			answers += strings.Count(p.Output(), "\n")
		}
		equal(w.t, "answers", answers, sent)
	})
}
