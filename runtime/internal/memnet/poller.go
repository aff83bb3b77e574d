package memnet

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

type poller struct {
	net     *Network
	watches map[int]watch
	events  []poll.Event
	woken   bool
	next    int32 // the token to begin with, if more are ready than one Wait returns
}

type watch struct {
	socket   *socket
	token    int32
	interest poll.Ready
}

// Poller implements [sys.Kernel].
func (n *Network) Poller(bool) (poll.Poller, error) {
	return &poller{net: n, watches: map[int]watch{}}, nil
}

func (p *poller) Add(fd int, token int32, interest poll.Ready) error {
	defer p.net.change()()
	if interest&poll.Readable != 0 {
		interest |= poll.Hangup
	}
	p.watches[fd] = watch{p.net.files[fd], token, interest}
	return nil
}

func (p *poller) Modify(fd int, token int32, interest poll.Ready) error {
	return p.Add(fd, token, interest)
}

func (p *poller) Forget(fd int) { delete(p.watches, fd) }
func (p *poller) Remove(fd int) { p.Forget(fd) }

func (p *poller) Wait(timeout time.Duration) ([]poll.Event, error) {
	var deadline time.Time
	if timeout != poll.Forever {
		deadline = time.Now().Add(timeout)
	}
	p.net.mu.Lock()
	defer p.net.mu.Unlock()
	for p.scan(); len(p.events) == 0 && !p.woken && !passed(deadline); p.scan() {
		p.net.sleep(deadline)
	}
	p.woken = false
	return p.batch(), nil
}

// batch returns no more events than a real poller would, and takes the sockets in turn.
func (p *poller) batch() []poll.Event {
	if len(p.events) <= poll.MaxEvents {
		return p.events
	}
	first := max(slices.IndexFunc(p.events, func(e poll.Event) bool { return e.Token >= p.next }), 0)
	batch := slices.Concat(p.events[first:], p.events[:first])[:poll.MaxEvents]
	p.next = batch[len(batch)-1].Token + 1
	return batch
}

// scan sorts the events, so that a test sees the same order on every run.
func (p *poller) scan() {
	p.events = p.events[:0]
	for _, w := range p.watches {
		if ready := w.socket.ready() & (w.interest | poll.Failed); ready != 0 {
			p.events = append(p.events, poll.Event{Token: w.token, Ready: ready})
		}
	}
	slices.SortFunc(p.events, func(a, b poll.Event) int { return cmp.Compare(a.Token, b.Token) })
}

func (p *poller) Wake() {
	defer p.net.change()()
	p.woken = true
}

func (*poller) Close() {}
