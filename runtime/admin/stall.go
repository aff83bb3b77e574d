package admin

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/meter"
)

const (
	// looksPerStall is how many looks in a row must find a loop where it was.
	// Counting looks and not time makes a stopped process or a paused VM one look.
	looksPerStall = 4
	minLookEvery  = time.Millisecond

	reportEvery    = 10 * time.Second
	stallsInReport = 10
)

// A detector finds loops that one callback has held for too long. A loop that is
// only busy keeps moving, and is left to the metrics.
type detector struct {
	meters    *meter.Server
	threshold time.Duration
	shown     string  // the threshold, in the log
	watches   []watch // one for each loop
	looks     atomic.Int64

	quietUntil time.Time
	suppressed int
}

type watch struct {
	at      meter.Position
	still   int  // looks since it came there
	owed    bool // its stall is yet to be logged
	stuckAt atomic.Pointer[meter.Position]
	stalls  atomic.Int64
}

func newDetector(meters *meter.Server, threshold time.Duration) *detector {
	return &detector{meters: meters, threshold: threshold, watches: make([]watch, len(meters.Loops))}
}

// stuck turns false as soon as loop i moves, without waiting for a look.
func (d *detector) stuck(i int) bool {
	at := d.watches[i].stuckAt.Load()
	return at != nil && *at == d.meters.Loops[i].Position()
}

func (d *detector) start() (stop func()) {
	var running sync.WaitGroup
	stopped := make(chan struct{})
	running.Go(func() { d.run(stopped) })
	return func() {
		close(stopped)
		running.Wait()
	}
}

// run has no timer while all the loops wait. Once woken it sleeps before it may
// doze again, so that not every turn has to wake it.
func (d *detector) run(stopped <-chan struct{}) {
	for {
		if alarm := d.meters.Doze(); alarm != nil {
			select {
			case <-alarm:
			case <-stopped:
				return
			}
		}
		select {
		case <-time.After(max(d.threshold/looksPerStall, minLookEvery)):
		case <-stopped:
			return
		}
		d.look()
		d.report() // last, since the log may be what the loops are stuck on
	}
}

func (d *detector) look() {
	d.looks.Add(1)
	for i, l := range d.meters.Loops {
		w := &d.watches[i]
		if at := l.Position(); at != w.at || !at.InTurn() {
			if w.owed {
				d.suppressed++
			}
			w.at, w.still, w.owed = at, 0, false
		} else if w.still++; w.still == looksPerStall {
			w.owed = true
			w.stalls.Add(1)
			w.stuckAt.Store(new(at))
		}
	}
}

// report logs each stall once. One that begins in the quiet after a report waits
// for the next, and is only counted if it ends before.
func (d *detector) report() {
	if time.Now().Before(d.quietUntil) {
		return
	}
	var goroutines string
	for i, logged := 0, 0; i < len(d.watches) && logged < stallsInReport; i++ {
		w, l := &d.watches[i], d.meters.Loops[i]
		if !w.owed {
			continue
		}
		if logged++; logged == 1 {
			goroutines, d.quietUntil = allStacks(), time.Now().Add(reportEvery)
		}
		attrs := []any{slog.String("loop", l.Name)}
		if e, foreign := d.meters.Blame(w.at); e != nil {
			attrs = append(attrs, label(*e))
		} else if foreign {
			attrs = append(attrs, slog.Bool("other_server", true))
		}
		attrs = append(attrs, slog.String("threshold", d.shown))
		if d.suppressed > 0 {
			attrs = append(attrs, slog.Int("suppressed", d.suppressed))
		}
		if d.stuck(i) { // or else the stack is of whatever came next
			attrs = append(attrs, slog.String("stack", stackOf(l.Name, goroutines)))
		}
		w.owed, d.suppressed = false, 0
		d.meters.Log.Warn("loop stalled", attrs...)
	}
}

func label(e meter.Endpoint) slog.Attr {
	if e.Client {
		return slog.String("client", e.Name)
	}
	return slog.String("listener", e.Name)
}
