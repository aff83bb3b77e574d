package replies

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/runtime/looptest"
)

func workers() int {
	synctest.Wait()
	stacks := make([]byte, 1<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "conn.(*Pool).work(")
}

func TestWorkersStayForAWhile(t *testing.T) {
	onStreams(t, "ordered", func(w world, p *looptest.Peer) {
		for round := range 3 {
			a, b := fmt.Sprint("a", round), fmt.Sprint("b", round)
			p.Send("block " + a + "\nblock " + b + "\n")
			w.finish(a, b)
			w.Advance(time.Second)
			equal(w.t, "workers", workers(), 2)
		}
		w.Advance(10 * time.Second)
		equal(w.t, "workers after a rest", workers(), 0)
		p.Send("block c\n")
		w.finish("c")
		p.Expect("a0\nb0\na1\nb1\na2\nb2\nc\n")
	})
}
