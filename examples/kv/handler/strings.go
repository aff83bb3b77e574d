package handler

import (
	"math"
	"strconv"

	"github.com/loopgen/loopgen/examples/kv/store"
	"github.com/loopgen/loopgen/runtime/codec/resp"
)

// writeValue must run under the slot's lock, since another loop's SET reuses the
// value's bytes. That is safe: Write copies them, never blocks, and runs no callback.
func writeValue(c conn, slot *store.Slot) error {
	if !slot.Exists() {
		return c.Write(resp.Null())
	}
	return c.Write(resp.Bulk(slot.Value()))
}

// Get is GET key.
func (h *Commands) Get(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdGet) {
		return nil
	}
	slot := h.store.Lock(cmd.Arg(1))
	defer slot.Unlock()
	return writeValue(c, &slot)
}

// MGet is MGET key...
func (h *Commands) MGet(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdMGet) {
		return nil
	}
	tx := h.lockKeys(cmd)
	defer tx.End()
	err := c.Write(resp.Array(cmd.Len() - 1))
	for i := 1; i < cmd.Len() && err == nil; i++ {
		slot := tx.Slot(cmd.Arg(i))
		err = writeValue(c, &slot)
	}
	return err
}

// Set is SET key value [NX | XX] [GET] [EX s | PX ms | EXAT s | PXAT ms | KEEPTTL].
func (h *Commands) Set(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdSet) {
		return nil
	}
	switch {
	case h.store.Full():
		return refuse(c, errFull)
	case cmd.Len() > 3:
		return h.setWithOptions(c, &cmd)
	}
	h.store.Put(cmd.Arg(1), cmd.Arg(2))
	return c.Write(resp.OK())
}

func (h *Commands) setWithOptions(c conn, cmd *resp.Command) (err error) {
	var o setOptions
	if problem := o.parse(cmd); problem != "" {
		return refuse(c, problem)
	}
	key := cmd.Arg(1)
	slot := h.store.Lock(key)
	defer slot.Unlock()
	skip := o.nx && slot.Exists() || o.xx && !slot.Exists()
	switch {
	case o.get:
		err = writeValue(c, &slot)
	case skip:
		err = c.Write(resp.Null())
	default:
		err = c.Write(resp.OK())
	}
	if !skip {
		slot.Set(key, cmd.Arg(2))
		if !o.keepTTL {
			slot.SetDeadline(o.deadline)
		}
	}
	return err
}

type setOptions struct {
	nx, xx, get, keepTTL bool
	deadline             int64
}

// parse returns the text of an error, if there is one.
func (o *setOptions) parse(cmd *resp.Command) (problem string) {
	var unit *timeUnit
	var amount []byte
	for i := 3; i < cmd.Len(); i++ {
		switch arg := cmd.Arg(i); {
		case is(arg, "NX") && !o.xx:
			o.nx = true
		case is(arg, "XX") && !o.nx:
			o.xx = true
		case is(arg, "GET"):
			o.get = true
		case is(arg, "KEEPTTL") && unit == nil:
			o.keepTTL = true
		default:
			named := unitNamed(arg)
			if i++; named == nil || unit != nil && unit != named || o.keepTTL || i == cmd.Len() {
				return errSyntax
			}
			unit, amount = named, cmd.Arg(i)
		}
	}
	if unit == nil {
		return ""
	}
	n, ok := resp.ParseInt(amount)
	if !ok {
		return errNotInteger
	}
	if o.deadline, ok = unit.deadline(n, store.Now()); !ok || n <= 0 {
		return "ERR invalid expire time in 'set' command"
	}
	return ""
}

// Incr is INCR key.
func (h *Commands) Incr(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdIncr) {
		return nil
	}
	if h.store.Full() {
		return refuse(c, errFull)
	}
	slot := h.store.Lock(cmd.Arg(1))
	defer slot.Unlock()
	n, ok := int64(0), true
	if slot.Exists() {
		n, ok = resp.ParseInt(slot.Value())
	}
	switch {
	case !ok:
		return refuse(c, errNotInteger)
	case n == math.MaxInt64:
		return refuse(c, "ERR increment or decrement would overflow")
	}
	var digits [20]byte
	slot.Set(cmd.Arg(1), strconv.AppendInt(digits[:0], n+1, 10))
	return c.Write(resp.Int(n + 1))
}
