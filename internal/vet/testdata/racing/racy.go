package racing

import (
	"bytes"
	"context"
	"encoding/json"
	"hash"
	"sort"
	"strconv"
	"sync"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Conn = loop.Conn[[]byte]

func use(...any) {}

type Message struct{ Op, Key string }

type Session struct {
	user string
	hits int
}

type Login struct{ session *Session }

func NewLogin(s *Session) *Login { return &Login{s} }

func (l *Login) OnMessage(_ Conn, b []byte) (Message, error) {
	l.session.user = string(b)
	return Message{Op: string(b)}, nil
}

type Table struct{ rows map[string]int }

func (t *Table) Put(key string) { t.rows[key] = 1 } // want that calls Put

type Putter interface{ Keep(string) }

type list struct{ all []string }

func (l *list) Keep(s string) { l.all = append(l.all, s) } // want that calls Keep

type stats struct{ n int }

func (s *stats) add() { s.n++ } // want s.n is written

type Racy struct {
	stats
	session                *Session
	table                  *Table
	putter                 Putter
	n, mode, late, guarded int
	shared, half           int
	items, aliased, given  map[string]int
	prefix, number         []byte
	names                  []string
	buf                    bytes.Buffer
	sum                    hash.Hash
	last                   Message
	mu                     sync.RWMutex
	entries                sync.Map
}

func NewRacy(s *Session, t *Table) *Racy { return &Racy{session: s, table: t} }

var total int

type entry struct{ uses int }

func fill(m map[string]int) { m[""] = 1 } // want that calls fill

func (r *Racy) Write(_ context.Context, m Message) ([]byte, error) {
	r.n++              // want r.n is written off the loop while other requests use it
	r.items[m.Key] = 1 // want up to 8 requests are open at once
	r.session.hits++   // want r.session.hits is written
	total++            // want total is written
	aliased := r.aliased
	delete(aliased, m.Key) // want aliased is written
	fill(map[string]int{})
	fill(r.given)
	r.add()
	r.table.Put(m.Key)
	r.putter.Keep(m.Key)
	r.buf.WriteString(m.Key)                    // want r.buf is written
	use(r.sum.Write(nil))                       // want r.sum is written
	use(json.Unmarshal(nil, &r.last))           // want &r.last is written
	use(strconv.AppendInt(r.number[:0], 1, 10)) // want is written
	sort.Strings(r.names)                       // want r.names is written
	if e, ok := r.entries.Load(m.Key); ok {
		e.(*entry).uses++ // want is written
	}

	r.mu.Lock()
	r.guarded++
	r.half++
	r.mu.Unlock()
	r.late++ // want r.late is written

	r.mu.RLock()
	defer r.mu.RUnlock()
	use(r.guarded)
	r.shared++                             // want r.shared is written
	return append(r.prefix, m.Key...), nil // want r.prefix is written
}

func (r *Racy) Read(context.Context, Message) error {
	use(r.mode)         // want r.mode is written here
	use(r.session.user) // want l.session.user is written here
	use(r.half)         // want r.half is written here
	return nil
}

func (r *Racy) Set(Conn, Message) error {
	r.mode = 1
	return nil
}

type Counter struct{ n int }

func (c *Counter) Serve(context.Context, []byte) error {
	c.n++
	return nil
}
