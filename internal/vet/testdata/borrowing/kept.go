package borrowing

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[[]byte]

type entry struct {
	id         int
	key, value []byte
}

var last []byte

type Stores struct {
	name, previous, login []byte
	raw                   json.RawMessage
	batch, words          [][]byte
	byName                map[string][]byte
	entries               map[int]*entry
	entry                 entry
	anything              any
	callback              func()
	shared                sync.Map
}

func (s *Stores) OnMessage(c conn, line []byte) error {
	s.name = line                             // want line is borrowed, but it is stored in s.name
	last = line[1:]                           // want bytes.Clone(line[1:])
	s.raw = json.RawMessage(line)             // want stored in s.raw
	s.byName["k"] = bytes.TrimSpace(line)     // want stored in s.byName["k"]
	s.anything = line                         // want stored in s.anything
	s.words = slices.Clone(split(line))       // want holds borrowed bytes
	s.callback = func() { _ = c.Write(line) } // want outside the function literal
	s.shared.Store(1, line)                   // want s.shared.Store keeps it
	s.name = line                             //loopgen:ignore
	s.remember(line)
	s.excused(line) //loopgen:ignore

	key, value, _ := bytes.Cut(line, []byte("="))
	s.entry = entry{
		key:   bytes.Clone(key),
		value: value, // want value is borrowed
	}
	if s.batch = append(s.batch, line); len(s.batch) == 10 { // want stored in s.batch
		s.batch = s.batch[:0]
	}
	c.Write(s.previous)
	s.previous = line // want stored in s.previous
	if s.login == nil {
		s.login = line // want stored in s.login
	}
	c.Write(s.login)

	var chosen []byte
	switch {
	case len(key) > 0:
		chosen = key
	case len(value) > 0:
		s.name = chosen
	}
	s.name = chosen // want chosen is borrowed
	for word := range bytes.FieldsSeq(line) {
		s.name = word // want word is borrowed
	}
	for _, word := range split(line) {
		s.name = word // want word is borrowed
	}

	e := s.entries[1]
	if e == nil {
		e = &entry{}
		s.entries[1] = e
	}
	e.key = key             // want stored in e.key
	s.lookup(1).value = key // want stored in s.lookup(1).value
	var parsed entry
	parse(&parsed, line)
	s.entries[2] = &parsed                // want parsed holds borrowed bytes
	save := func(b []byte) { s.name = b } // want b is borrowed
	save(line)
	s.all(nil, line)
	return nil
}

func split(b []byte) (words [][]byte) {
	if len(b) == 0 {
		return nil
	}
	words = append(split(b[1:]), b[:1])
	return
}

func parse(e *entry, b []byte)        { e.id, e.key = len(b), b }
func (s *Stores) lookup(i int) *entry { return s.entries[i] }
func (s *Stores) remember(b []byte)   { put(s.byName, b) }
func (s *Stores) excused(b []byte)    { s.name = b }
func (s *Stores) all(list ...[]byte)  { s.words = list } // want that calls all

func put[V any](m map[string]V, v V) { m["k"] = v } // want that calls put

type Escapes struct {
	lines   chan []byte
	entries chan entry
	done    chan struct{}
	each    loop.Each[int]
	other   loop.Ref[entry]
	dialer  loop.Dialer[*entry, []byte]
}

func (e Escapes) OnMessage(c conn, line []byte) error {
	e.lines <- line // want it is sent on a channel
	select {
	case e.entries <- entry{key: line}: // want it is sent on a channel
	case <-e.done:
	}
	go println(line) // want a goroutine uses it
	go func() {
		<-e.done
		println(string(line)) // want a goroutine uses it
	}()
	go func() { //loopgen:ignore
		println(string(line))
	}()
	c.After(1, func(c conn) error { return c.Write(line) }) // want c.After uses it later
	echo := func(c conn) { c.Write(line) }
	c.Ref().Do(echo)                               // want echo holds borrowed bytes
	e.each.Do(0, func(*int) { println(line[0]) })  // want e.each.Do uses it later
	e.each.Broadcast(c, func(*int) { _ = line })   // want e.each.Broadcast uses it later
	time.AfterFunc(1, func() { println(line) })    // want time.AfterFunc uses it later
	e.other.Send(entry{key: line})                 // want e.other.Send copies only
	e.dialer.Dial(c.Loop(), "", &entry{key: line}) // want e.dialer.Dial keeps it
	return nil
}

type Serves struct {
	last []byte
	jobs chan []byte
}

func (s *Serves) Serve(_ context.Context, chunk []byte) error {
	s.last = chunk // want lent to Serve
	var group sync.WaitGroup
	group.Go(func() { println(chunk) })
	go println(chunk)
	group.Wait()
	s.submit(chunk)
	s.jobs <- chunk
	<-s.jobs
	return nil
}

func (s *Serves) submit(b []byte) { s.jobs <- b }
