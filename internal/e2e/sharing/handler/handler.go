// Package handler is what the servers that share groups are made of.
package handler

import (
	"errors"
	"strconv"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

// A Script is a test's part in a server.
type Script struct {
	Upstream string       // that each loop dials and calls from its constructor, unless it is empty
	Events   chan string  // must have room
	Built    func(*Local) // may be nil
	Fail     bool         // the constructor of the second loop's state
	Block    func()       // is the command "block"
}

// Commands answers with the name of its loop, but for a few words.
type Commands struct{ script *Script }

func NewCommands(script *Script) Commands { return Commands{script} }

func (h Commands) OnMessage(c loop.Conn[[]byte], line []byte) error {
	switch string(line) {
	case "draining":
		return c.Write(strconv.AppendBool(nil, c.Draining()))
	case "report":
		c.Report("reported", errors.New("on request"))
	case "block":
		h.script.Block()
	}
	return c.Write([]byte(c.Loop().Name()))
}

// Count tells of each value that is built.
type Count struct{}

func NewCount(script *Script) *Count {
	script.Events <- "built"
	return new(Count)
}

// Census asks for each Local before any is built.
type Census struct{ Each loop.Each[Local] }

func NewCensus(each loop.Each[Local], script *Script) (*Census, error) {
	var errs []error
	for i := range each.Len() {
		errs = append(errs, each.Do(i, func(l *Local) { l.script.Events <- "visited" }))
	}
	return &Census{each}, errors.Join(errs...)
}

// Local leaves on its loop all that a constructor can.
type Local struct {
	Each   loop.Each[Local]
	script *Script
}

func NewLocal(l loop.Loop, census *Census, script *Script, dialer loop.Dialer[*Dialed, []byte], pool loop.Pool[[]byte, []byte]) (*Local, error) {
	local := &Local{Each: census.Each, script: script}
	if script.Built != nil {
		script.Built(local)
	}
	l.ScheduleAtFixedRate(time.Hour, time.Hour, func() error { return local.tell("tick") })
	if script.Upstream != "" {
		c := dialer.Dial(l, script.Upstream, &Dialed{local})
		c.After(0, func(loop.Conn[[]byte]) error { return local.tell("timer") })
		if err := c.Write([]byte("hello")); err != nil {
			return nil, err
		}
		pool.Call(l, script.Upstream, []byte("hello"), func(_ []byte, err error) { _ = local.tell("called " + strconv.FormatBool(err == nil)) })
	}
	if script.Fail && l.Index() == 1 {
		return nil, errors.New("as scripted")
	}
	return local, l.Execute(func() { _ = local.tell("task") })
}

func (l *Local) tell(event string) error {
	l.script.Events <- event
	return nil
}

// Dialed tells of its upstream's answer.
type Dialed struct{ local *Local }

func (d *Dialed) OnMessage(loop.Conn[[]byte], []byte) error { return d.local.tell("answered") }
