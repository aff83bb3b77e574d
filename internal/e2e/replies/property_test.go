package replies

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A client is the model of one peer. A name is never used twice.
type client struct {
	*looptest.Peer
	ordered, datagram bool
	asked             []string
	left, reset       bool
}

type trial struct {
	world
	random   *rand.Rand
	clients  []*client
	names    []string
	accepted map[string]string // the answer that a Send or a Fail has been told is its request's
	stopping bool
}

func TestAnyOrderOfEvents(t *testing.T) {
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			simulate(t, func(w world) {
				s := w.Server
				tr := &trial{world: w, random: rand.New(rand.NewPCG(seed, 1)), accepted: map[string]string{}}
				for _, addr := range []net.Addr{s.OrderedAddr(), s.OrderedAddr(), s.SingleAddr(), s.NumberedAddr(), s.UnorderedAddr(), s.DatagramAddr()} {
					datagram := addr.Network() == "udp"
					tr.clients = append(tr.clients, &client{Peer: w.DialTo(addr), ordered: !datagram && addr != s.UnorderedAddr(), datagram: datagram})
				}
				for range 120 {
					tr.step()
				}
				tr.end()
			})
		})
	}
}

func (tr *trial) step() {
	c := tr.clients[tr.random.IntN(len(tr.clients))]
	switch n := tr.random.IntN(200); {
	case n < 70:
		tr.ask(c)
	case n < 180:
		tr.resolve()
	case n < 192: // which in all is less than the shutdown's timeout
		tr.Advance(time.Duration(tr.random.IntN(700)) * time.Millisecond)
	case c.left || c.datagram:
	case n < 196:
		c.left = true
		c.CloseWrite()
	case n < 199:
		c.left, c.reset = true, true
		c.Reset()
	default:
		tr.stopping = true
		tr.Shutdown()
	}
}

func (tr *trial) ask(c *client) {
	if c.left || tr.stopping {
		return
	}
	verbs := []string{"later", "later", "later", "block", "block", "now", "bad", "plain", "twice", "timer"}
	var text string
	for range 1 + tr.random.IntN(3) {
		name := fmt.Sprint("n", len(tr.names))
		text += verbs[tr.random.IntN(len(verbs))] + " " + name + "\n"
		tr.names, c.asked = append(tr.names, name), append(c.asked, name)
	}
	c.Send(text)
}

// resolve ends some request, which may have ended already.
func (tr *trial) resolve() {
	if len(tr.names) == 0 || tr.Stopped() {
		return
	}
	name := tr.names[len(tr.names)-1-tr.random.IntN(min(len(tr.names), 25))]
	way := tr.random.IntN(4)
	if work, ok := tr.Work.Get(name); ok && len(work.Result) == 0 {
		work.Result <- []error{nil, Refusal(name)}[way%2]
	}
	r, ok := tr.Replies.Get(name)
	if !ok {
		return
	}
	answer, err := name, loop.ErrAnswered
	switch way {
	case 0:
		tr.onLoop(func() { err = r.Send([]byte(name)) })
	case 1:
		err = r.Ref().Send([]byte(name))
	case 2:
		answer, err = "error "+name, r.Ref().Fail(Refusal(name))
	default:
		tr.onLoop(func() { r.Fail(Refusal(name)) })
	}
	if errors.Is(err, loop.ErrAnswered) {
		return
	}
	equal(tr.t, "an answer to "+name, err, nil)
	equal(tr.t, "an earlier answer to "+name, tr.accepted[name], "")
	tr.accepted[name] = answer
}

func (tr *trial) end() {
	for range len(tr.names) + 1 {
		synctest.Wait()
		for _, name := range tr.names {
			if r, ok := tr.Replies.Get(name); ok {
				_ = r.Ref().Send([]byte(name))
			}
			if work, ok := tr.Work.Get(name); ok && len(work.Result) == 0 {
				work.Result <- nil
			}
		}
		tr.Advance(250 * time.Millisecond)
	}
	for _, c := range tr.clients {
		tr.check(c)
	}
	tr.Shutdown()
	testkit.Must(tr.t, tr.Wait())
	stats := tr.Server.Stats()
	equal(tr.t, "jobs at the end", stats.Blocking.Running+stats.Blocking.Queued, 0)
}

func (tr *trial) check(c *client) {
	if c.reset {
		return
	}
	answers := slices.Collect(strings.Lines(c.Output()))
	if len(answers) != len(c.asked) {
		tr.t.Fatalf("asked %q, and got %q", c.asked, answers)
	}
	unanswered := slices.Clone(c.asked)
	for i, line := range answers {
		answer := strings.TrimPrefix(strings.TrimSuffix(line, "\n"), fmt.Sprint(i+1, " "))
		name := strings.TrimPrefix(answer, "error ")
		if answer == "timeout" || answer == "dropped" {
			name = ""
		}
		switch at := slices.Index(unanswered, name); {
		case c.ordered && name != "" && name != c.asked[i]:
			tr.t.Fatalf("asked %q, and got %q", c.asked, answers)
		case c.ordered && tr.accepted[c.asked[i]] != "":
			equal(tr.t, "the answer that was accepted", answer, tr.accepted[c.asked[i]])
		case name == "":
		case at < 0:
			tr.t.Fatalf("%q is another's answer, or a second: asked %q", answer, c.asked)
		default:
			unanswered = slices.Delete(unanswered, at, at+1)
		}
	}
}
