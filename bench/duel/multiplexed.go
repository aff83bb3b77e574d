//go:build linux

package duel

import (
	"fmt"
	"time"
)

// Multiplexed is Pipelined for HTTP/2: each connection takes a turn on Depth streams
// with one write, waits for all the replies, and sends again. It keeps to the
// server's settings and windows, and answers pings. A reset or a GOAWAY is an error.
type Multiplexed struct {
	Call         Call
	Conns, Depth int
	Secured      bool // with TLS 1.3 and ALPN; otherwise with prior knowledge
}

type multiplexedLoad struct {
	poller    *poller
	clients   []*h2Client
	buffer    []byte
	perBatch  int // requests or messages
	latencies []time.Duration
}

// Open makes the connections.
func (w Multiplexed) Open(port int) (Load, error) {
	poller, err := newPoller()
	if err != nil {
		return nil, err
	}
	l := &multiplexedLoad{poller: poller, buffer: newH2Buffer(), perBatch: w.Depth * max(len(w.Call.Requests), len(w.Call.Replies))}
	script := newScript(w.Call, w.Secured)
	for i := range w.Conns {
		c, err := dialH2(port, script, w.Depth, l.buffer)
		if err == nil {
			l.clients = append(l.clients, c)
			err = poller.add(c.socket, i)
		}
		if err != nil {
			l.Close()
			return nil, err
		}
	}
	return l, nil
}

func (l *multiplexedLoad) Run(d time.Duration) (Sample, error) {
	l.latencies = l.latencies[:0]
	begin := time.Now()
	for _, c := range l.clients {
		if err := c.begin(time.Now()); err != nil {
			return Sample{}, err
		}
		if err := c.flush(); err != nil {
			return Sample{}, err
		}
	}
	for waiting, until := len(l.clients), begin.Add(d); waiting > 0; {
		if time.Since(until) > patience {
			return Sample{}, fmt.Errorf("%d connections got no answer in %v", waiting, patience)
		}
		events, err := l.poller.ready()
		if err != nil {
			return Sample{}, err
		}
		for _, event := range events {
			finished, err := l.serve(l.clients[event.Fd], until)
			if err != nil {
				return Sample{}, err
			}
			if finished {
				waiting--
			}
		}
	}
	return newSample(l.latencies, l.perBatch, time.Since(begin)), nil
}

// serve reads and answers, and reports whether that finished c's last batch.
func (l *multiplexedLoad) serve(c *h2Client, until time.Time) (finished bool, _ error) {
	wasWaiting := c.waiting > 0
	if err := c.receive(l.buffer); err != nil {
		return false, err
	}
	if wasWaiting && c.waiting == 0 {
		now := time.Now()
		l.latencies = append(l.latencies, now.Sub(c.began))
		if finished = now.After(until); !finished {
			if err := c.begin(now); err != nil {
				return false, err
			}
		}
	}
	return finished, c.flush()
}

func (l *multiplexedLoad) Close() {
	for _, c := range l.clients {
		c.socket.close()
	}
	l.poller.close()
}
