package pool

// An idTable has the ids that a link is owed a reply for. One that has timed out stays
// until that reply comes, however late, so no other call on the connection can get it.
//
// Ids count upwards and wrap, which puts off the reuse of each for as long as possible.
// They skip 0, which is what a message with no id decodes to.
type idTable[Rep any] struct {
	slots []idSlot[Rep] // by the low bits of the id; the length is a power of two
	used  int
	last  uint64 // that was given out
	max   uint64 // all ones
}

type idSlot[Rep any] struct {
	id   uint64     // 0 if the slot is free
	call *call[Rep] // nil once it has timed out
}

func (t *idTable[Rep]) slot(id uint64) *idSlot[Rep] { return &t.slots[id&uint64(len(t.slots)-1)] }

// next returns an id that is free, or 0.
func (t *idTable[Rep]) next() uint64 {
	if uint64(t.used) >= t.max {
		return 0
	}
	if 2*t.used >= len(t.slots) && uint64(len(t.slots)) <= t.max {
		t.grow()
	}
	for {
		t.last = (t.last + 1) & t.max
		if t.last != 0 && t.slot(t.last).id == 0 {
			return t.last
		}
	}
}

// grow cannot cause a collision, since ids that differ in some low bits differ in more.
func (t *idTable[Rep]) grow() {
	old := t.slots
	t.slots = make([]idSlot[Rep], max(2*len(old), 8))
	for _, s := range old {
		if s.id != 0 {
			*t.slot(s.id) = s
		}
	}
}

// add is for a call that has the result of next.
func (t *idTable[Rep]) add(c *call[Rep]) {
	*t.slot(c.id) = idSlot[Rep]{c.id, c}
	t.used++
}

func (t *idTable[Rep]) timeOut(id uint64) { t.slot(id).call = nil }

// take frees an id that was in use, and returns its call unless that has timed out.
func (t *idTable[Rep]) take(id uint64) (c *call[Rep], known bool) {
	if id == 0 || t.used == 0 || t.slot(id).id != id {
		return nil, false
	}
	c = t.slot(id).call
	*t.slot(id) = idSlot[Rep]{}
	t.used--
	return c, true
}
