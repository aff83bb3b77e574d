package pools

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A model plays one pool's upstream at random. It echoes, so a call's own reply is its request.
type model struct {
	*world
	random   *rand.Rand
	client   string
	addr     string
	pool     caller
	shuffles bool // replies may come in any order
	peers    []*upstream
	arrived  map[string]int // the order in which requests did
	count    int            // of calls; only the loop uses it
}

type upstream struct {
	*looptest.Peer
	owed []string
}

// call makes some calls in a turn, of which a few call again when they end.
func (m *model) call() {
	n, again := 1+m.random.IntN(6), m.random.IntN(3) == 0
	one := func(then func(error)) {
		m.count++
		m.begin(m.pool, m.addr, fmt.Sprint("call", m.count), then)
	}
	m.on(func() {
		for range n {
			one(nil)
		}
		if again {
			one(func(error) { one(nil) })
		}
	})
}

// answerDial does nothing if there is none.
func (m *model) answerDial(accept bool) {
	m.tb.answering = true
	defer func() {
		m.tb.answering = false
		if v := recover(); v != nil && v != errNoDial { //nolint:errorlint // identity
			panic(v)
		}
	}()
	if accept {
		m.peers = append(m.peers, &upstream{Peer: m.Accept(m.addr)})
	} else {
		m.Refuse(m.addr)
	}
}

var errNoDial = errors.New("there is no dial to answer")

// A trying test lets the model try to answer a dial, where looptest would fail the test.
type trying struct {
	testing.TB
	answering bool
}

func (t *trying) Fatalf(format string, args ...any) {
	t.Helper()
	if t.answering {
		panic(errNoDial)
	}
	t.TB.Fatalf(format, args...)
}

func (m *model) read() {
	for _, p := range m.peers {
		for line := range strings.Lines(p.Output()) {
			text := strings.TrimSpace(line[strings.Index(line, "call"):])
			if m.arrived[text] != 0 {
				m.t.Fatalf("%s was sent twice", text)
			}
			m.arrived[text] = len(m.arrived) + 1
			p.owed = append(p.owed, line)
		}
	}
	m.peers = slices.DeleteFunc(m.peers, func(p *upstream) bool { return p.Closed() })
}

func (m *model) reply(p *upstream) {
	if m.shuffles {
		m.random.Shuffle(len(p.owed), func(i, j int) { p.owed[i], p.owed[j] = p.owed[j], p.owed[i] })
	}
	n := m.random.IntN(len(p.owed) + 1)
	if n > 0 {
		p.Send(strings.Join(p.owed[:n], ""))
	}
	p.owed = p.owed[n:]
}

func (m *model) misbehave(p *upstream) {
	switch fault := m.random.IntN(4); {
	case strings.HasPrefix(m.addr, "udp"):
		p.Send([]string{"garbage\n", "half", "0 unasked\n", "x"}[fault])
		return
	case fault == 0 && len(p.owed) == 0:
		p.Send("0 unasked\n")
	case fault <= 1:
		p.Send(strings.Repeat("x", 70<<10) + "\n")
	case fault == 2:
		p.Send("half")
		p.CloseWrite()
	default:
		p.Reset()
	}
	m.peers = slices.DeleteFunc(m.peers, func(other *upstream) bool { return other == p })
}

func (m *model) step() {
	m.read()
	switch n := m.random.IntN(100); {
	case n < 25:
		m.call()
	case n < 45:
		m.answerDial(n < 42 || strings.HasPrefix(m.addr, "udp"))
	case n < 60:
		m.Advance(time.Duration(m.random.Int64N(int64(timeout))) >> m.random.IntN(4))
	case n == 60:
		m.Advance(time.Minute)
	case len(m.peers) == 0:
	case n < 95:
		m.reply(m.peers[m.random.IntN(len(m.peers))])
	default:
		m.misbehave(m.peers[m.random.IntN(len(m.peers))])
	}
}

func (m *model) check() (answered int) {
	last := 0
	for _, r := range m.made {
		switch got := r.now(); {
		case got.ends != 1:
			m.t.Fatalf("%s has ended %d times", r.text, got.ends)
		case errors.Is(got.err, loop.ErrFull) && m.arrived[r.text] != 0:
			m.t.Fatalf("%s was refused and sent", r.text)
		case got.err == nil:
			r.is(r.text)
			answered++
			if m.client == "ordered" && m.arrived[r.text] < last {
				m.t.Fatalf("%s overtook an earlier call", r.text)
			}
			last = m.arrived[r.text]
		}
	}
	c := m.Server.Stats().Clients[m.client].Calls
	equal(m.t, "answered", c.Answered, int64(answered))
	equal(m.t, "ended", c.Answered+c.TimedOut+c.Refused+c.Failed, int64(len(m.made)))
	equal(m.t, "memory", m.Server.Stats().Memory.Used, 0)
	return answered
}

// addresses counts those that the first loop has an entry for, which nothing else shows.
func addresses[T any](p loop.Pool[T, T]) int {
	locals := reflect.ValueOf(p).Field(0).Elem().Elem().FieldByName("locals")
	return locals.Index(0).Elem().FieldByName("upstreams").Len()
}

func TestRandomUpstreams(t *testing.T) {
	answered := 0
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				m := &model{world: w, random: rand.New(rand.NewPCG(seed, 0)), addr: up, arrived: map[string]int{}}
				switch seed % 4 {
				case 0:
					m.client, m.pool = "ordered", w.ordered
				case 1:
					m.client, m.pool = "wide", lines(w.Server.WidePool())
				case 2:
					m.client, m.pool, m.shuffles = "tagged", w.tagged, true
				case 3:
					m.client, m.pool, m.shuffles, m.addr = "tagged", w.tagged, true, "udp://"+up
				}
				for range m.random.IntN(200) {
					m.step()
				}
				if seed%3 == 0 {
					w.Advance(2 * time.Minute)
					w.on(func() {
						equal(t, "addresses remembered", addresses(w.Server.OrderedPool())+addresses(w.Server.WidePool())+addresses(w.Server.TaggedPool()), 0)
					})
				}
				w.Shutdown()
				for range 4 {
					m.read()
					for _, p := range m.peers {
						m.reply(p)
					}
					w.Advance(timeout / 4)
				}
				equal(t, "stopped within the timeout", w.Stopped(), true)
				answered += m.check()
			})
		})
	}
	if answered == 0 {
		t.Error("no call was answered")
	}
}
