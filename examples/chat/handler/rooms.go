package handler

import (
	"errors"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/loop"
)

// Rooms is one loop's share of the rooms: the members whose connections it
// serves. Only that loop touches it, so it needs no lock.
type Rooms struct {
	members map[string]map[conn]struct{}
}

// NewRooms runs once for each loop.
func NewRooms() *Rooms { return &Rooms{members: map[string]map[conn]struct{}{}} }

func (r *Rooms) add(room string, c conn) {
	if r.members[room] == nil {
		r.members[room] = map[conn]struct{}{}
	}
	r.members[room][c] = struct{}{}
}

func (r *Rooms) remove(room string, c conn) {
	if delete(r.members[room], c); len(r.members[room]) == 0 {
		delete(r.members, room)
	}
}

// deliver never waits for a member. Write only queues, and aborts one who is
// past max_write_buffer; the OnClose that removes them runs afterwards.
func (r *Rooms) deliver(room string, line []byte) {
	for c := range r.members[room] {
		_ = c.Write(line) // its failure is that member's alone
	}
}

// broadcast gives line to the room with one task for each loop, however many
// members there are. The loops share line, so it must not be borrowed or change.
// The last of them to finish calls done. An error means that some missed it.
func broadcast(all loop.Each[Rooms], room string, line []byte, done func()) (err error) {
	var finished atomic.Int64
	finish := func() {
		if finished.Add(1) == int64(all.Len()) {
			done()
		}
	}
	deliver := func(r *Rooms) {
		r.deliver(room, line)
		finish()
	}
	for i := range all.Len() {
		if refused := all.Do(i, deliver); refused != nil {
			err = errors.Join(err, refused)
			finish()
		}
	}
	return err
}
