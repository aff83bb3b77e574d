package spec

import (
	"go/token"
	"time"
)

// A Pool makes a client keep its connections, and match replies to requests.
type Pool struct {
	Vars
	Pos         token.Position // of its key
	PerLoop     int
	Match       Text // the field that holds a message's id; empty to match by order
	Timeout     time.Duration
	IdleTimeout time.Duration // 0 for none
	MaxPending  int
}

const (
	matchOrder = "order"
	maxPerLoop = 1024
)

var poolSection = newSection("a client's pool", []key[Pool]{{
	name: "per_loop", def: "1",
	doc:   "The most connections that each loop has to one address.",
	value: bind(integer(1, maxPerLoop), func(p *Pool) *int { return &p.PerLoop }),
}, {
	name: "match", def: matchOrder,
	doc:   "How a reply finds its call: by the order of the requests, or by an integer field that both messages have, which the pool fills in.",
	value: bind(matchForm, func(p *Pool) *Text { return &p.Match }),
}, {
	name: "timeout", def: "5s",
	doc:   "The longest that a call may take, with any wait for a connection.",
	value: bind(timeout, func(p *Pool) *time.Duration { return &p.Timeout }),
}, {
	name: "idle_timeout", def: "1m",
	doc:   "How long a connection with no calls is kept. 0 keeps it for good.",
	value: bind(duration, func(p *Pool) *time.Duration { return &p.IdleTimeout }),
}, {
	name: "max_pending", def: "65536",
	doc:   "The most calls that one loop may have waiting for one address. One more fails with `loop.ErrFull`.",
	value: bind(count(1), func(p *Pool) *int { return &p.MaxPending }),
}})

var matchForm = single(shape{kind: "`order` or a Go name", schema: typed("string")}, func(v Value) (Text, error) {
	field, err := v.line("order, or the name of a field such as ID")
	if Fold(field.Value) == matchOrder {
		field.Value = ""
	}
	return field, err
})

// poolForm is on even with no value, since the key can mean nothing else.
func poolForm() form[*Pool] {
	return switchable(poolSection, "write pool: {} for the defaults, or keys such as pool: {per_loop: 2}")
}

// pool returns that of a client, after the rules that it sets for the other keys.
func (r *reader) pool(b block[clientDraft]) *Pool {
	pool, options := b.val.Pool, b.val.options
	if !b.sound("pool") { // it still decides what the handlers are
		pool = new(poolSection.defaults)
	}
	if pool == nil {
		return nil
	}
	pool.Pos = b.keys["pool"].key
	if b.set("replies") {
		r.Errorf(b.place("replies"), "a client with a pool answers no requests, so replies would do nothing").
			Notef(pool.Pos, "the pool is set here").
			Hintf("remove replies; a pool has its own timeout and max_pending")
	}
	if options.val.Options.PauseOnUnwritable {
		r.Errorf(options.place("pause_on_unwritable"), "a pool has to read replies while its requests are backed up, or each side would wait for the other").
			Notef(pool.Pos, "the pool is set here").
			Hintf("remove pause_on_unwritable; the pool's max_pending limits what waits")
	}
	return pool
}
