package main

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/together"
)

// siteProgram has a small max_buffered, HTTP/2, gRPC, TLS, compression, replies and a pool, all at once.
const siteProgram = "internal/e2e/together/soaked"

// A site is the one client of such a program. So it knows when a call may fail, and how.
type site struct {
	web, relay    string
	roots         *x509.CertPool
	restartsFront bool // which would hide what grows with the front's age, so only one site does
}

func (f *fleet) startSites() error {
	for _, name := range []string{"together", "together/restarts"} {
		cmd := exec.Command(filepath.Join(f.dir, filepath.Base(siteProgram)))
		cmd.Dir = f.dir
		s, err := startServer(name, cmd)
		if err != nil {
			return err
		}
		f.servers = append(f.servers, s)
		s.gauges[heap].slack, s.gauges[rss].slack = siteSlack, 2*siteSlack
		t := &site{roots: x509.NewCertPool(), restartsFront: name != "together"}
		if t.relay, err = s.addr("front-relay"); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		t.web, err = s.addr("front-web")
		authority, unread := os.ReadFile(filepath.Join(f.dir, "ca.pem"))
		if err := errors.Join(err, unread); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		t.roots.AppendCertsFromPEM(authority)
		f.workers = append(f.workers, &worker{id: len(f.workers), server: s, step: t.visit})
	}
	return nil
}

// A burst is calls in every way at once.
type burst struct {
	name       string
	each, size int
	midway     func(leave func()) // nil to read at once
	allowed    []error
}

var (
	calm     = burst{name: "calm", each: 2, size: 20_000}
	anyFault = []error{together.ErrRefused, together.ErrUpstream, together.ErrCut}
)

// visit troubles the site in one way, and then expects the same clients to be served in full.
func (t *site) visit(w *worker) error {
	c, err := together.NewCallers(t.web, t.relay, t.roots)
	if err != nil {
		return err
	}
	defer func() {
		c.Close()
		w.server.connections.Add(c.Dials.Load())
	}()
	if err := calm.play(w, c); err != nil {
		return err
	}
	switch n := w.rand.IntN(6); {
	case n == 0:
		err = burst{"a full pool", 20, 100, nil, []error{together.ErrRefused}}.play(w, c)
	case n == 1:
		err = burst{"slow readers past the budget", 3, 600_000, func(func()) { time.Sleep(slowness) }, anyFault}.play(w, c)
	case n == 2:
		err = burst{"clients that leave", 3, 600_000, func(leave func()) { leave() }, anyFault}.play(w, c)
	case n > 3 && t.restartsFront:
		err = restart(w, c, syscall.SIGHUP, burst{"a restart of the front", 2, 70_000, nil, []error{together.ErrCut}})
	default:
		err = restart(w, c, syscall.SIGUSR2, burst{"a restart of the store", 2, 70_000, nil, []error{together.ErrUpstream}})
	}
	if err != nil {
		return err
	}
	return recovery(w, c)
}

// recovery allows a while for the work of clients that have left to end.
func recovery(w *worker, c *together.Callers) error {
	for limit := time.Now().Add(patience); ; time.Sleep(pause) {
		err := calm.play(w, c)
		if err == nil || errors.Is(err, errWrong) || time.Now().After(limit) {
			return err
		}
	}
}

// restart plays b until the signal has had its effect.
func restart(w *worker, c *together.Callers, signal syscall.Signal, b burst) error {
	s := w.server
	restarts := func() int {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.restarts
	}
	before := restarts()
	timer := time.AfterFunc(time.Duration(w.rand.IntN(int(pause))), func() { _ = s.cmd.Process.Signal(signal) })
	defer timer.Stop()
	for limit := time.Now().Add(patience); restarts() == before; {
		if err := b.play(w, c); err != nil {
			return err
		}
		if time.Now().After(limit) {
			return fmt.Errorf("%s has not ended", b.name)
		}
	}
	return nil
}

// errWrong is what no trouble excuses.
var errWrong = errors.New("a wrong answer, or none")

func (b burst) play(w *worker, c *together.Callers) error {
	// A burst is slow under the race detector, so the limit is on the time between two calls' ends.
	stalled, cancel := context.WithCancel(context.Background())
	watchdog := time.AfterFunc(patience, cancel)
	defer watchdog.Stop()
	ctx, leave := context.WithCancel(stalled)
	defer leave()
	midway := func() {
		if b.midway != nil {
			b.midway(leave)
		}
	}
	var calls sync.WaitGroup
	var moved atomic.Int64
	errs := make([]error, b.each*len(c.Ways))
	for i := range errs {
		way, text := c.Ways[i%len(c.Ways)], w.name()+together.Filler[:b.size-w.rand.IntN(b.size/2)]
		calls.Go(func() {
			err := way.Echo(ctx, text, midway)
			watchdog.Reset(patience)
			is := func(kind error) bool { return errors.Is(err, kind) }
			switch {
			case err == nil:
				w.server.checked.Add(1)
				moved.Add(int64(len(text)))
			case stalled.Err() != nil || !slices.ContainsFunc(anyFault, is):
				errs[i] = fmt.Errorf("%s: %s: %w: %w", b.name, way.Name, errWrong, err)
			case !slices.ContainsFunc(b.allowed, is):
				errs[i] = fmt.Errorf("%s: %s: %w", b.name, way.Name, err)
			}
		})
	}
	calls.Wait()
	w.unpaid += int(moved.Load())
	w.server.bytes.Add(moved.Load())
	return errors.Join(errs...)
}
