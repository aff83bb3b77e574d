// Package client makes the connections of a spec's clients. It is for generated code.
package client

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/gen/udp"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dialer"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A handler that dials again whenever a dial fails would keep its loop spinning.
const (
	quickDials = 3
	dialPause  = 100 * time.Millisecond
)

// Config is an entry of a spec's clients.
type Config struct {
	Name           string
	ConnectTimeout time.Duration
	Options        gen.ConnOptions
	TLS            conn.Security
	// Unframed names a stage that takes whole frames and has no codec before it.
	// Such a client can dial only UDP.
	Unframed string
	// StreamOnly names a codec that cannot read datagrams. Such a client cannot dial UDP.
	StreamOnly string
}

// A Client is a Config that a server has.
type Client struct {
	config Config
	Site   *conn.Site
}

// Add adds a client to s.
func Add(s *gen.Server, config Config) *Client {
	site := &conn.Site{Options: config.Options, Label: slog.String("client", config.Name), Security: config.TLS, Client: true}
	s.AddSite(site)
	return &Client{config, site}
}

// New adds a client to s, and returns its Dialer. Build returns a Conn even when it fails.
func New[H, Out any](s *gen.Server, config Config, build func(loop.Loop, H) (loop.Conn[Out], error)) loop.Dialer[H, Out] {
	client := Add(s, config)
	return opaque.Wrap[loop.Dialer[H, Out]](func(on loop.Loop, addr string, h H) loop.Conn[Out] {
		l := opaque.Open(on)
		if client.Site.IndexOf(l) < 0 {
			panic(fmt.Sprintf("loop: Dial on %s, which is not one of the server's worker loops", l.Name))
		}
		l.RefuseStranger()
		c, err := build(on, h)
		d := newDial(&client.config, client.Site.Places[l], gen.ScopeOf(c), addr, err)
		d.target.Failures = d.Worker.FailedDials
		d.schedule()
		return c
	})
}

// Prepare gives a pipeline a connection whose writes queue, for a caller that paces its
// own dials. It must call begin once, on l.
func (c *Client) Prepare(l *executor.Loop, scope *conn.Scope, addr string, buildErr error) (begin func()) {
	return newDial(&c.config, c.Site.Places[l], scope, addr, buildErr).schedule
}

// Construct calls a client's constructors, and returns a panic as an error.
func Construct(f func() error) error { return executor.Try(f) }

// A dial is one attempt to connect. It stands before the pipeline, to hear of the close.
type dial struct {
	conn.Pipeline
	*conn.Transport
	channel conn.Channel
	target  conn.Dialed
	network string
	timeout time.Duration

	err     error // that is known before the attempt
	unbuilt bool  // a constructor has failed
	pause   executor.Timer
	cancel  context.CancelFunc
}

func newDial(config *Config, p *conn.Place, scope *conn.Scope, addr string, buildErr error) *dial {
	d := &dial{Pipeline: scope.Pipeline(), timeout: config.ConnectTimeout, cancel: func() {}}
	d.network, d.target.Address, d.err = server.SplitAddress(addr, "tcp")
	datagrams := server.IsUDP(d.network)
	if datagrams {
		d.channel = udp.NewSocket(p, scope)
	} else {
		d.channel = conn.NewStream(p, scope)
	}
	d.Transport = scope.Bind(d).Transport()
	d.SetDialed(&d.target)
	d.Stage, d.Flow = conn.Undialed, conn.Blocked
	scope.Hold(conn.HoldConnect)
	switch {
	case buildErr != nil:
		d.err, d.unbuilt = buildErr, true
		scope.Report("constructor failed", buildErr)
	case d.err != nil:
	case datagrams && config.TLS != nil:
		d.err = fmt.Errorf("address %q: TLS needs a stream", addr)
	case datagrams && config.StreamOnly != "":
		d.err = fmt.Errorf("address %q: %s needs a stream", addr, config.StreamOnly)
	case !datagrams && config.Unframed != "":
		d.err = fmt.Errorf("address %q: %s takes whole frames, but a stream arrives in pieces; begin the client's handlers with a codec", addr, config.Unframed)
		if !p.Site.Pooled { // which logs every failed dial
			scope.Report("dial failed", d.err)
		}
	}
	return d
}

// schedule begins as soon as it may.
func (d *dial) schedule() {
	l := d.Loop
	if !d.Worker.Started { // so it may have no meter yet
		d.Worker.Tell(d.schedule)
		return
	}
	d.Count(conn.Opened, 1)
	if d.target.Failures < quickDials {
		d.begin()
		return
	}
	d.pause.Fire = d.begin
	l.Timers.Arm(&d.pause, l.Now+dialPause)
}

func (d *dial) begin() {
	switch {
	case d.Ended():
	case d.err != nil:
		d.channel.Abort(d.err)
	case d.Worker.Phase >= executor.DrainDialed || d.Loop.Poller == nil:
		d.channel.Abort(conn.ErrShutdown)
	default:
		d.connect()
	}
}

func (d *dial) connect() {
	l, options := d.Loop, server.SocketOptions(&d.Site.Options, d.network)
	d.Stage = conn.Dialing
	d.Site.Open.Add(1)
	l.Connections.Add(1)
	ctx, cancel := context.WithTimeout(context.Background(), d.timeout)
	d.cancel = cancel
	go func() {
		defer cancel()
		e, err := dialer.Of(l.Kernel).Dial(ctx, d.network, d.target.Address, options)
		told := l.Tell(func() { d.connected(e, err) })
		if !told && err == nil {
			l.Kernel.Reset(e.FD)
		}
	}()
}

func (d *dial) connected(e sys.Endpoint, err error) {
	d.cancel = func() {}
	switch {
	case err != nil:
		d.channel.Abort(err)
	case d.Ended():
		d.Loop.Kernel.Reset(e.FD)
	default:
		d.Local, d.target.Remote = e.Local, e.Remote
		d.Stage, d.Flow = conn.Connected, conn.Flowing
		d.Scope().Release(conn.HoldConnect)
		d.channel.Open(e.FD)
	}
}

// Event ends the attempt at the close, and lets a dial from OnClose know how many have failed.
func (d *dial) Event(e conn.Event, cause error) error {
	if e == conn.EventClose {
		d.cancel()
		d.Loop.Timers.Disarm(&d.pause)
		noteFailures(d.Transport)
		defer forgetFailures(d.Transport)
	}
	if d.unbuilt {
		e = conn.EventAbandon
	}
	return d.Pipeline.Event(e, cause)
}

func noteFailures(t *conn.Transport) {
	t.Worker.FailedDials = 0
	if layer := t.Layer(); t.Local == nil || layer != nil && layer.State() < conn.LayerEstablished {
		t.Worker.FailedDials = t.Dialed().Failures + 1
	}
}

func forgetFailures(t *conn.Transport) {
	if t.Worker.Phase < executor.StopAccepting { // from then on, a dial by way of a task counts too
		t.Worker.FailedDials = 0
	}
}
