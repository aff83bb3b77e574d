package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Group is one of a server's.
type Group struct {
	*executor.Group
	Label string // its name in the spec
	Given bool   // it is another's, so the server neither opens nor stops it
}

var (
	errNotRunning = fmt.Errorf("the group that Config gives is not running; start its owner first, and stop it last: %w", executor.ErrClosed)
	errOnLoop     = fmt.Errorf("a server with a given group waits for its loops, so call New, Start and Run from a goroutine: %w", loop.ErrOnLoop)
	errSimulated  = errors.New("the group that Config gives is on another network; under looptest a server needs its own groups")
)

// AddBoss adds a group that only accepts: the given one, or if that is nil a new one.
// All groups come before any site.
func (s *Server) AddBoss(given *loop.Group, config executor.Config) (*loop.Group, error) {
	return s.addGroup((*executor.Group)(given), config, false)
}

// AddWorkers is AddBoss for a group that serves connections.
func (s *Server) AddWorkers(given *loop.Group, config executor.Config) (*loop.Group, error) {
	return s.addGroup((*executor.Group)(given), config, true)
}

func (s *Server) addGroup(given *executor.Group, config executor.Config, serves bool) (_ *loop.Group, err error) {
	g := Group{given, config.Name, given != nil}
	if g.Given {
		err = g.check()
	} else {
		config.Logger = s.Log
		g.Group, err = executor.NewGroup(config)
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.Groups, func(other Group) bool { return other.Group == g.Group }) {
		s.Groups = append(s.Groups, g)
	}
	for _, l := range g.Loops() {
		s.Resources.AddLoop(l, s.Log, serves)
	}
	return (*loop.Group)(g.Group), nil
}

// check reports why a given group cannot be used, now or by this caller.
func (g Group) check() error {
	switch {
	case executor.HoldsLoop():
		return g.failure(errOnLoop)
	case !g.Running():
		return g.failure(errNotRunning)
	}
	return nil
}

func (g Group) failure(err error) error { return fmt.Errorf("group %s: %w", g.Label, err) }

func (s *Server) isGuest() bool {
	return slices.ContainsFunc(s.Groups, func(g Group) bool { return g.Given })
}

// guest returns the given group that l is of, if it is of one.
func (s *Server) guest(l *executor.Loop) (Group, bool) {
	i := slices.IndexFunc(s.Groups, func(g Group) bool { return g.Given && g.Group == l.Group })
	return s.Groups[max(i, 0)], i >= 0
}

// patience is how long New and Start wait for a loop that another server may have stuck.
func (s *Server) patience() time.Duration { return max(s.Config.ShutdownTimeout, Grace) }

// Construct calls f, a constructor of l's state, while nothing else uses l.
func (s *Server) Construct(l *executor.Loop, f func()) error {
	g, given := s.guest(l)
	if !given {
		f()
		return nil
	}
	if err := s.Resources.All[l].Hold(s.patience(), f); err != nil {
		return cmp.Or(g.check(), g.failure(err))
	}
	return nil
}

// call runs a step of the start on l, and waits for it.
func (s *Server) call(l *executor.Loop, f func() error) error {
	g, given := s.guest(l)
	if !given {
		return <-l.Ask(f) // with no timer; see abandon
	}
	if err := l.Call(s.patience(), f); err != nil {
		return cmp.Or(g.check(), g.failure(err))
	}
	return nil
}

// join admits the server to a given group, and stops the server if the group stops.
func (s *Server) join(g Group, kernel sys.Kernel) error {
	if g.Loops()[0].Kernel != kernel {
		return g.failure(errSimulated)
	}
	for _, l := range g.Loops() {
		if err := s.Resources.All[l].Admit(executor.Serving); err != nil {
			return g.failure(errNotRunning)
		}
	}
	go func() {
		select {
		case <-g.Stopping():
			if s.stopping.Err() == nil {
				s.Fail("group "+g.Label+" was shut down under the server", executor.ErrClosed)
			}
		case <-s.stopping.Done():
		}
	}()
	return nil
}

// stopGroup ends the server's use of g. The channel is closed when that is done.
func (s *Server) stopGroup(g Group, quietPeriod, timeout time.Duration) <-chan struct{} {
	if !g.Given {
		g.Shutdown(quietPeriod, timeout)
		return g.Done()
	}
	var leaving sync.WaitGroup
	for _, l := range g.Loops() {
		leaving.Add(1)
		s.Resources.All[l].Leave(leaving.Done)
	}
	left := make(chan struct{})
	go func() {
		leaving.Wait()
		close(left)
	}()
	return left
}
