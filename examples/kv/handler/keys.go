package handler

import (
	"math"

	"github.com/loopgen/loopgen/examples/kv/store"
	"github.com/loopgen/loopgen/runtime/codec/resp"
)

// lockKeys locks for a command whose every argument is a key.
func (h *Commands) lockKeys(cmd resp.Command) store.Tx {
	var shards store.Shards
	for key := range cmd.Args(1) {
		shards |= h.store.ShardOf(key)
	}
	return h.store.Begin(shards)
}

// Del is DEL key...
func (h *Commands) Del(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdDel) {
		return nil
	}
	return c.Write(h.count(cmd, func(slot store.Slot) bool { return slot.Delete() }))
}

// Exists is EXISTS key...
func (h *Commands) Exists(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdExists) {
		return nil
	}
	return c.Write(h.count(cmd, func(slot store.Slot) bool { return slot.Exists() }))
}

func (h *Commands) count(cmd resp.Command, counts func(store.Slot) bool) resp.Reply {
	tx := h.lockKeys(cmd)
	defer tx.End()
	var n int64
	for i := 1; i < cmd.Len(); i++ {
		if counts(tx.Slot(cmd.Arg(i))) {
			n++
		}
	}
	return resp.Int(n)
}

// DBSize is DBSIZE.
func (h *Commands) DBSize(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdDBSize) {
		return nil
	}
	return c.Write(resp.Int(int64(h.store.Len())))
}

// TTL is TTL key.
func (h *Commands) TTL(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdTTL) {
		return nil
	}
	slot := h.store.Lock(cmd.Arg(1))
	defer slot.Unlock()
	switch {
	case !slot.Exists():
		return c.Write(resp.Int(-2))
	case slot.Deadline() == store.Never:
		return c.Write(resp.Int(-1))
	}
	return c.Write(resp.Int((max(slot.Deadline()-store.Now(), 0) + 500) / 1000))
}

// Expire is EXPIRE key seconds [NX | XX] [GT | LT].
func (h *Commands) Expire(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdExpire) {
		return nil
	}
	var only conditions
	if problem := only.parse(cmd); problem != "" {
		return refuse(c, problem)
	}
	n, ok := resp.ParseInt(cmd.Arg(2))
	if !ok {
		return refuse(c, errNotInteger)
	}
	now := store.Now()
	deadline, ok := seconds.deadline(n, now)
	if !ok {
		return refuse(c, "ERR invalid expire time in 'expire' command")
	}
	slot := h.store.Lock(cmd.Arg(1))
	defer slot.Unlock()
	switch {
	case !slot.Exists() || !only.allow(slot.Deadline(), deadline):
		return c.Write(resp.Int(0))
	case deadline <= now:
		slot.Delete()
	default:
		slot.SetDeadline(deadline)
	}
	return c.Write(resp.Int(1))
}

// conditions are the options of EXPIRE.
type conditions struct{ nx, xx, gt, lt bool }

// parse returns the text of an error, if there is one.
func (o *conditions) parse(cmd resp.Command) (problem string) {
	for arg := range cmd.Args(3) {
		switch {
		case is(arg, "NX"):
			o.nx = true
		case is(arg, "XX"):
			o.xx = true
		case is(arg, "GT"):
			o.gt = true
		case is(arg, "LT"):
			o.lt = true
		default:
			return "ERR Unsupported option " + excerpt(arg, len(arg))
		}
	}
	switch {
	case o.nx && (o.xx || o.gt || o.lt):
		return "ERR NX and XX, GT or LT options at the same time are not compatible"
	case o.gt && o.lt:
		return "ERR GT and LT options at the same time are not compatible"
	}
	return ""
}

func (o conditions) allow(old, deadline int64) bool {
	if old == store.Never {
		return !o.xx && !o.gt
	}
	return !o.nx && (!o.gt || deadline > old) && (!o.lt || deadline < old)
}

// A timeUnit is one of SET's ways to give a deadline.
type timeUnit struct {
	option   string
	millis   int64
	relative bool
}

var (
	seconds   = &timeUnit{"EX", 1000, true}
	timeUnits = []*timeUnit{seconds, {"PX", 1, true}, {"EXAT", 1000, false}, {"PXAT", 1, false}}
)

func unitNamed(option []byte) *timeUnit {
	for _, u := range timeUnits {
		if is(option, u.option) {
			return u
		}
	}
	return nil
}

// deadline converts n of the unit. It is not ok if that overflows.
func (u *timeUnit) deadline(n, now int64) (_ int64, ok bool) {
	if !u.relative {
		now = 0
	}
	return now + n*u.millis, math.MinInt64/u.millis <= n && n <= (math.MaxInt64-now)/u.millis
}
