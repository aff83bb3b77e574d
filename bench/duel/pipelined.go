//go:build linux

package duel

import (
	"fmt"
	"time"
)

// Pipelined is a closed loop on open connections: each sends Depth requests in
// one write, waits for all the replies, and sends again.
type Pipelined struct {
	Exchange     Exchange
	Conns, Depth int
	// Requests, if there are any, are sent in place of the Exchange's, and get its
	// reply. They are dealt out in turn over the connections' batches.
	Requests []string
}

type pipelinedLoad struct {
	poller    *poller
	batch     *batch
	clients   []client
	latencies []time.Duration
}

// A client is a connection and its batch in flight.
type client struct {
	socket   socket
	stream   stream
	requests []byte
	got      []byte
	began    time.Time
}

// A stream is a socket, or TLS on one.
type stream interface {
	send(b []byte) error
	receive(b []byte) ([]byte, error)
}

// Open makes the connections.
func (w Pipelined) Open(port int) (Load, error) {
	batch, err := w.Exchange.batch(port, w.Depth)
	if err != nil {
		return nil, err
	}
	return w.connect(port, batch, bare)
}

func bare(s socket) (stream, error) { return s, nil }

func (w Pipelined) connect(port int, batch *batch, begin func(socket) (stream, error)) (*pipelinedLoad, error) {
	poller, err := newPoller()
	if err != nil {
		return nil, err
	}
	l := &pipelinedLoad{poller: poller, batch: batch}
	for i := range w.Conns {
		s, err := w.Exchange.dial(port)
		if err == nil {
			l.clients = append(l.clients, client{socket: s, requests: w.requests(i, batch), got: batch.buffer()})
			l.clients[i].stream, err = begin(s)
		}
		if err == nil {
			err = poller.add(s, i)
		}
		if err != nil {
			l.Close()
			return nil, err
		}
	}
	return l, nil
}

// requests returns the batch of the ith connection.
func (w Pipelined) requests(i int, b *batch) (requests []byte) {
	if len(w.Requests) == 0 {
		return b.requests
	}
	for j := range b.depth {
		requests = append(requests, w.Requests[(i*b.depth+j)%len(w.Requests)]...)
	}
	return requests
}

func (l *pipelinedLoad) Run(d time.Duration) (Sample, error) {
	l.latencies = l.latencies[:0]
	begin := time.Now()
	for i := range l.clients {
		if err := l.send(&l.clients[i], time.Now()); err != nil {
			return Sample{}, err
		}
	}
	for waiting := len(l.clients); waiting > 0; {
		if time.Since(begin) > d+patience {
			return Sample{}, fmt.Errorf("%d connections got no answer in %v", waiting, patience)
		}
		if err := l.collect(func(i int, now time.Time) error {
			if now.Sub(begin) < d {
				return l.send(&l.clients[i], now)
			}
			waiting--
			return nil
		}); err != nil {
			return Sample{}, err
		}
	}
	return newSample(l.latencies, l.batch.depth, time.Since(begin)), nil
}

// collect reads what has arrived, and calls answered for each whole batch.
func (l *pipelinedLoad) collect(answered func(client int, now time.Time) error) error {
	events, err := l.poller.ready()
	if err != nil {
		return err
	}
	for _, event := range events {
		c := &l.clients[event.Fd]
		done, err := c.receive(l.batch)
		if done {
			now := time.Now()
			l.latencies = append(l.latencies, now.Sub(c.began))
			err = answered(int(event.Fd), now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *pipelinedLoad) send(c *client, now time.Time) error {
	c.got, c.began = c.got[:0], now
	return c.stream.send(c.requests)
}

// receive reports whether this read brought the last of the replies.
func (c *client) receive(b *batch) (done bool, err error) {
	had := len(c.got)
	if c.got, err = c.stream.receive(c.got); err != nil || len(c.got) == had {
		return false, err
	}
	return b.complete(c.got)
}

func (l *pipelinedLoad) Close() {
	for _, c := range l.clients {
		c.socket.close()
	}
	l.poller.close()
}
