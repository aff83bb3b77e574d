package racing

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
)

type Request struct {
	Op   string
	Body []byte
	Kind *kind
}

type kind struct{ name string }

// Parse has scratch, but no message points into it.
type Parse struct {
	buf   []byte
	kinds map[string]*kind
}

func (p *Parse) OnMessage(_ Conn, b []byte) (Request, error) {
	p.buf = append(p.buf[:0], b...)
	return Request{Op: string(p.buf), Body: b[1:], Kind: p.kinds[string(b)]}, nil
}

type Store struct {
	mu     sync.RWMutex
	values map[string][]byte
	tree   *node
}

type node struct {
	kids []node
	next *node
}

func (n *node) size() (size int) {
	for i := range n.kids {
		size += n.kids[i].size()
	}
	return size + n.next.size()
}

func (s *Store) Get(key string) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	use(s.tree.size())
	return s.values[key]
}

func (s *Store) Set(key string, value []byte) {
	s.mu.Lock()
	if value == nil {
		s.mu.Unlock()
		return
	}
	s.set(key, value)
	s.mu.Unlock()
}

func (s *Store) set(key string, value []byte) { s.values[key] = value }
func (s *Store) with(f func())                { s.mu.Lock(); f(); s.mu.Unlock() }
func (s *Store) lock() func()                 { s.mu.Lock(); return s.mu.Unlock }
func (s *Store) Drop(key string)              { defer s.lock()(); delete(s.values, key) }

func (s *Store) begin() { s.mu.Lock() }
func (s *Store) end()   { s.mu.Unlock() }
func (s *Store) Clear() { s.begin(); clear(s.values); s.end() }

func (s *Store) again() {
	s.mu.Lock()
	s.again()
	s.mu.Unlock()
}

// A tree has more paths through it than a survey could follow.
type tree struct{ a, b, c, d, e, f []tree }

func (t tree) walk() (leaves []tree) {
	for _, kids := range [][]tree{t.a, t.b, t.c, t.d, t.e, t.f} {
		for _, kid := range kids {
			leaves = append(append(leaves, kid.walk()...), kid)
		}
	}
	return leaves
}

var forest tree

type Safe struct {
	Limit  int
	Prefix []byte
	Names  []string

	db      *sql.DB
	store   *Store
	log     *slog.Logger
	client  http.Client
	word    *regexp.Regexp
	jobs    chan string
	calls   atomic.Int64
	old     int64
	buffers sync.Pool
	once    sync.Once
	path    string
	opened  bool
	onLoop  int
	ignored int
}

func NewSafe(db *sql.DB, s *Store) *Safe { return &Safe{db: db, store: s} }

func (s *Safe) OnOpen(Conn) error { s.opened = true; return nil }

type query struct {
	safe  *Safe
	tries int
	out   []byte
}

func (q *query) run() { q.tries += q.safe.Limit; q.out = append(q.out, q.safe.Prefix...) }

type number struct{ n int }

func (n number) next() int { n.n++; return n.n }

var base number

func (s *Safe) Get(ctx context.Context, r Request) ([]byte, error) {
	var name string
	use(s.db.QueryRowContext(ctx, "", s.Limit, r.Kind.name).Scan(&name), s.opened, base.next())
	use(s.client.Get(name))
	use(json.Marshal(&s.Names))
	use(s.word.Match(r.Body), s.calls.Add(1), atomic.AddInt64(&s.old, 1))
	s.log.Info("get")
	s.jobs <- name
	s.once.Do(func() { s.path = "/" })
	s.ignored++ //loopgen:ignore

	value := s.store.Get(s.path)
	use(value[0], string(value))
	s.store.Set(name, nil)
	s.store.Drop(name)
	s.store.Clear()
	s.store.Clear()
	s.store.again()
	use(forest.walk())
	s.store.with(func() { s.store.values[name] = nil })

	buf := s.buffers.Get().(*bytes.Buffer)
	buf.Write(s.Prefix)
	names := slices.Clone(s.Names)
	sort.Strings(names)
	q := &query{safe: s}
	q.run()
	r.Body[0] = 0
	return append(slices.Clip(s.Prefix), append(q.out, value...)...), nil
}

func (s *Safe) Count(Conn, Request) error {
	s.onLoop++
	s.calls.Add(1)
	s.store.Set("", nil)
	return nil
}
