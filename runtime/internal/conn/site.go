package conn

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/buffer"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// Resources are what all the connections of a server share.
type Resources struct {
	Pool            Pool
	Budget          Budget
	Aborted         Losses
	Workers         []*Worker     // those that serve connections
	Emptied         chan struct{} // told when a site's last connection has gone
	ShutdownTimeout time.Duration
	Encoding        chan struct{} // a place for each result that work off the loops may be encoding
	Tap             Tap           // nil but under test

	All map[*executor.Loop]*Worker
}

// A Tap stands between the runtime and each pipeline that opens.
type Tap interface {
	Wrap(*Scope, Pipeline) Pipeline
}

// Locals are one T for each of the Workers. Package loop describes the methods.
type Locals[T any] interface {
	Len() int
	Index(*executor.Loop) int
	Do(i int, f func(*T)) error
	Broadcast(from *Scope, f func(*T)) error
}

// A Worker is what a server's connections on one loop share.
type Worker struct {
	executor.Tenant
	Index       int // in Workers; -1 on a loop that only accepts
	Buffers     buffer.Pool
	FailedDials int     // in a row, of the connection whose OnClose is running
	Spare       []Owner // that package reply uses again
	serial      uint32
	stopping    chan struct{} // see Stopping
	account
}

func (w *Worker) announceStop(p executor.Phase) {
	select {
	case <-w.stopping:
	default:
		if p >= executor.DrainAccepted {
			close(w.stopping)
		}
	}
}

// AddLoop comes before any AddSite. A loop that is added twice has one Worker.
func (r *Resources) AddLoop(l *executor.Loop, log *slog.Logger, serves bool) {
	if r.All == nil {
		r.All = map[*executor.Loop]*Worker{}
	}
	w := r.All[l]
	if w == nil {
		w = &Worker{Index: -1, stopping: make(chan struct{}), account: account{resources: r}}
		w.retry.Fire = w.retryWaiting
		w.Init(l, log)
		w.OnPhase = append(w.OnPhase, w.announceStop)
		w.AtExit = append(w.AtExit, func() { w.Buffers, w.Spare = buffer.Pool{}, nil })
		r.All[l] = w
	}
	if serves && w.Index < 0 {
		w.Index = len(r.Workers)
		r.Workers = append(r.Workers, w)
	}
}

// IndexOf returns the place of l in Workers, or -1.
func (r *Resources) IndexOf(l *executor.Loop) int {
	if w := r.All[l]; w != nil {
		return w.Index
	}
	return -1
}

// NoteEmptied wakes a shutdown that is waiting for connections to go.
func (r *Resources) NoteEmptied() {
	select {
	case r.Emptied <- struct{}{}:
	default:
	}
}

// Options are a spec's child_options.
type Options struct {
	NoDelay                      bool
	KeepAlive                    time.Duration
	ReceiveBuffer, SendBuffer    int
	Linger                       *time.Duration
	ReadIdle, WriteIdle, AllIdle time.Duration
	LowWatermark, HighWatermark  int
	PauseOnUnwritable            bool
	ReadAhead                    bool // input is buffered during that pause
	MaxReadBuffer                int
	MaxWriteBuffer               int
	CloseTimeout                 time.Duration
}

// A Site is what the connections of one listener or client share.
type Site struct {
	Options
	*Resources
	ID       uint32 // among all the sites of the process, from 1
	Label    slog.Attr
	Security Security // nil without TLS
	// NewPipeline runs the constructors of a listener's handlers.
	NewPipeline func(*executor.Loop) (*Scope, error)
	Client      bool
	Pooled      bool // a client with a pool
	Shared      bool // one scope serves every peer, as on a UDP listener
	OneWay      bool // its last handler has a Serve or a route with no reply
	Open        atomic.Int32
	Addresses   atomic.Int32 // that a listener is bound to
	Places      map[*executor.Loop]*Place
}

var sites atomic.Uint32

// AddSite completes s.
func (r *Resources) AddSite(s *Site) {
	s.ID, s.Resources, s.Places = sites.Add(1), r, map[*executor.Loop]*Place{}
	for l, w := range r.All {
		s.Places[l] = &Place{Loop: l, Site: s, Worker: w, siteID: s.ID}
	}
}

// DrainPhase is the phase of a shutdown that closes the site's connections.
func (s *Site) DrainPhase() executor.Phase {
	if s.Client {
		return executor.DrainDialed
	}
	return executor.DrainAccepted
}

// A Place is one site on one loop.
type Place struct {
	Loop   *executor.Loop
	Site   *Site
	Worker *Worker
	Meter  Meter     // nil without admin
	Spare  []Carried // that have been recycled
	Traffic
	siteID uint32
}

// Tenant implements executor.Channel for what embeds a Place.
func (p *Place) Tenant() *executor.Tenant { return &p.Worker.Tenant }

// Build runs the constructors of an accepted connection's handlers.
func (p *Place) Build() (s *Scope, err error) {
	defer executor.Catch(&err)
	p.Enter()
	return p.Site.NewPipeline(p.Loop)
}

// Leave counts a connection out of the site and the loop.
func (p *Place) Leave() {
	p.Loop.Connections.Add(-1)
	if p.Site.Open.Add(-1) == 0 {
		p.Site.NoteEmptied()
	}
}
