package handler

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
