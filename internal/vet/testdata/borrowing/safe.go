package borrowing

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

type Copies struct {
	text     string
	b        []byte
	list     [][]byte
	id       [4]byte
	n        int
	entry    entry
	template entry
	byName   map[string]int
	reader   bytes.Reader
	out      chan []byte
	err      error
}

var pool sync.Pool

func (h *Copies) OnMessage(c conn, line []byte) error {
	h.text, h.n, h.id = string(line), int(line[0]), [4]byte(line)
	h.b = bytes.Clone(line)
	h.b = slices.Clone(line)
	h.b = []byte(string(line))
	h.b = append(h.b, line...)
	h.b = append(line[:0:0], line...)
	h.b = bytes.ToUpper(line)
	h.b = bytes.TrimPrefix(h.b, line)
	h.b = own(line)
	h.byName[string(line)]++
	h.err = fmt.Errorf("bad %q", line)
	h.reader.Reset(line)
	json.Unmarshal(line, &h.entry)
	c.Ref().Send(line)

	buffer := make([]byte, len(line))
	copy(buffer, line)
	h.out <- buffer

	e := entry{id: 1, key: line, value: buffer}
	h.b = e.value
	go func() { println(e.id, e.value, len(line)) }()
	e.key = bytes.Clone(e.key)
	h.entry = e

	e = entry{key: line}
	e.detach()
	h.entry = e

	words := bytes.Fields(line)
	for i, w := range words {
		words[i] = bytes.Clone(w)
	}
	h.list = words

	local, seen, pooled := h.template, map[string][]byte{}, pool.Get().(*entry)
	parse2(&local, line)
	local.value, seen["k"], pooled.key = line, line, line

	b := h.b
	if len(line) == 1 {
		b = line
		return c.Write(b)
	}
	h.b = b

	if len(line) > 0 {
		line = bytes.Clone(line)
	}
	go func() { h.out <- line }()
	return nil
}

func own(b []byte) []byte {
	if len(b) == 0 {
		return b
	}
	return bytes.Clone(b)
}

func parse2(e *entry, b []byte) { e.key = b }
func (e *entry) detach()        { e.key = bytes.Clone(e.key) }

type Awaits struct{ pending, token []byte }

func (a *Awaits) OnMessage(c conn, line []byte) error {
	if len(line) == 1 {
		a.pending = line
		return c.Await(a.work, nil)
	}
	var token []byte
	return c.Await(
		func(context.Context) error { token = line[1:]; return nil },
		func(c conn, _ error) error {
			a.token = token // want token is borrowed
			return c.Write(line)
		},
	)
}

func (a *Awaits) work(context.Context) error { println(a.pending); return nil }

// Scratch fills its fields anew for each message.
type Scratch struct {
	current []byte
	args    [][]byte
	options map[string][]byte
	fixed   [][]byte
	reply   entry
}

func (s *Scratch) OnMessage(c conn, line []byte) error {
	s.current = line
	defer func() { s.current = nil }()
	s.split()
	s.reply.value = line
	clear(s.options)
	for _, arg := range bytes.Fields(line) {
		s.args = append(s.args, arg)
		s.options["k"] = arg
	}
	fixed := s.fixed
	fixed[0] = line
	return s.run(c)
}

func (s *Scratch) split() { s.args = s.args[:0] }

func (s *Scratch) run(c conn) error {
	println(s.args, s.options, &s.reply)
	return c.Write(s.current)
}
