package executor

import (
	"slices"
	"time"
)

// A guest is a tenant of a loop that was running before it, and that runs on after it.

// Call runs f on the loop and waits for it. If the loop has not begun f within limit, it
// never does.
func (l *Loop) Call(limit time.Duration, f func() error) error {
	began, late := make(chan struct{}), make(chan struct{})
	result := l.Ask(func() error {
		select {
		case began <- struct{}{}:
			return f()
		case <-late:
			return nil
		}
	})
	select {
	case <-began:
		return <-result
	case err := <-result:
		return err
	case <-time.After(limit):
		close(late)
		return ErrStuck
	}
}

// Hold calls f, a constructor, while a guest's loop stands still. What f leaves for the
// loop to do is the guest's, and so waits for Admit. The limit is Call's.
func (t *Tenant) Hold(limit time.Duration, f func()) error {
	l, held, released := t.Loop, make(chan error), make(chan struct{})
	go func() {
		err := l.Call(limit, func() error {
			held <- nil
			<-released
			return nil
		})
		if err != nil {
			held <- err
		}
	}()
	if err := <-held; err != nil {
		return err
	}
	defer close(released)
	l.queue.holder.Store(t)
	defer l.queue.holder.Store(nil)
	defer func() { l.due = slices.DeleteFunc(l.due, t.postpone) }()
	f()
	return nil
}

// postpone takes s, if it is one of the guest's channels.
func (t *Tenant) postpone(s Settler) bool {
	c, ok := s.(Channel)
	if !ok || c.Tenant() != t {
		return false
	}
	t.Tell(func() { t.Loop.Defer(s) })
	return true
}

// Admit starts a guest in phase p, with the tasks that have waited. It fails if the loop
// is shutting down, and does nothing the second time.
func (t *Tenant) Admit(p Phase) error {
	l := t.Loop
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	if t.stage != waiting {
		return nil
	}
	if l.State() >= ShuttingDown {
		return ErrClosed
	}
	l.enqueue(task{run: func() { t.join(p) }})
	for _, early := range t.early {
		l.enqueue(early)
	}
	t.stage, t.early = admitted, nil
	return nil
}

func (t *Tenant) join(p Phase) {
	l := t.Loop
	l.tenants = append(l.tenants, t)
	t.Timers.moveTo(&l.Timers)
	t.Phase, t.Timers = p, &l.Timers
	t.start()
	if t.Meter != nil {
		t.Meter.Begin(l.Now)
	}
}

// Leave ends a guest as the end of its loop would, after the tasks that it has accepted.
// It calls done once the loop has forgotten the guest, or has stopped.
func (t *Tenant) Leave(done func()) {
	l := t.Loop
	refused := t.Admit(DrainDialed) // a guest that never started still runs its tasks
	l.queue.mu.Lock()
	t.stage = gone
	l.queue.mu.Unlock()
	if refused != nil {
		done()
		return
	}
	told := l.Tell(func() {
		defer done()
		t.leave()
	})
	if !told {
		go func() {
			<-l.Group.done
			done()
		}()
	}
}

func (t *Tenant) leave() {
	l := t.Loop
	t.Advance(AbortAll)
	l.settle()
	l.settle()                         // for the connections that an OnClose dialed
	for token, c := range l.Channels { // whose work has not returned, and must not hold up the loop's own stop
		if c != nil && c.Tenant() == t {
			l.Deregister(int32(token))
			l.Connections.Add(-1)
		}
	}
	l.cancelScheduled(t)
	t.exit()
	l.tenants = slices.DeleteFunc(l.tenants, func(other *Tenant) bool { return other == t })
	if t.Meter != nil {
		t.Meter.End(l.Clock()-l.Now, true)
		l.meters = slices.DeleteFunc(l.meters, func(m Meter) bool { return m == t.Meter })
	}
}
