//go:build linux

package duel

import (
	"fmt"
	"time"
)

// Paced is an open loop: requests fall due at Rate a second, on each connection
// in turn. A latency counts from when its request was due, so a server that
// stalls is charged for all the requests that it kept waiting.
type Paced struct {
	Exchange    Exchange
	Conns, Rate int
}

type pacedLoad struct {
	*pipelinedLoad
	gap time.Duration
}

// Open makes the connections.
func (w Paced) Open(port int) (Load, error) {
	batch, err := w.Exchange.batch(port, 1)
	if err != nil {
		return nil, err
	}
	l, err := Pipelined{Exchange: w.Exchange, Conns: w.Conns}.connect(port, batch, bare)
	return pacedLoad{l, time.Second / time.Duration(w.Rate)}, err
}

func (l pacedLoad) Run(d time.Duration) (Sample, error) {
	l.latencies = l.latencies[:0]
	waiting := make([]bool, len(l.clients))
	begin, total := time.Now(), max(int(d/l.gap), 1)
	for sent := 0; len(l.latencies) < total; {
		now, due, i := time.Now(), begin.Add(time.Duration(sent)*l.gap), sent%len(l.clients)
		if now.Sub(begin) > d+patience {
			return Sample{}, fmt.Errorf("%d requests got no answer in %v", total-len(l.latencies), patience)
		}
		if sent < total && !now.Before(due) && !waiting[i] {
			if err := l.send(&l.clients[i], due); err != nil {
				return Sample{}, err
			}
			waiting[i] = true
			sent++
		}
		if err := l.collect(func(i int, _ time.Time) error { waiting[i] = false; return nil }); err != nil {
			return Sample{}, err
		}
	}
	return newSample(l.latencies, 1, time.Since(begin)), nil
}
