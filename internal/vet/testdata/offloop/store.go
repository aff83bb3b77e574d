package offloop

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Conn = loop.Conn[[]byte]

func use(...any) {}

type Cache struct {
	items map[string]string
	size  int
	limit int
	loads atomic.Int64
	loop  loop.Loop
	name  string
	turn  int
	disk  *Disk
	once  sync.Once
	path  string
}

func NewCache(l loop.Loop, d *Disk) *Cache {
	c := &Cache{items: map[string]string{}, loop: l, disk: d}
	c.limit = 10
	c.setDefaults()
	c.reset()
	return c
}

func (c *Cache) setDefaults() { c.name = "cache" }
func (c *Cache) reset()       { c.turn = 0 }

func (c *Cache) Path() string {
	c.once.Do(func() { c.path = "/" })
	return c.path
}

func (c *Cache) Refill(context.Context) error { c.Put(""); return nil }

// Disk is of server scope, and has its own way to take turns.
type Disk struct {
	busy   chan struct{}
	writes int
}

func (d *Disk) Write() { d.busy <- struct{}{}; d.writes++; <-d.busy }

func (c *Cache) Put(key string) { c.items[key] = ""; c.size++ }
func (c *Cache) Limit() int     { return c.limit }
func (c *Cache) PutLater(key string) error {
	return c.loop.TryExecute(func() { c.Put(key) })
}

type Hits map[string]int

func NewHits() Hits { return Hits{} }

type Locked struct {
	mu sync.Mutex
	n  int
}

func (l *Locked) Add() { l.mu.Lock(); l.n++; l.mu.Unlock() }

func (l *Locked) with(f func()) { l.mu.Lock(); f(); l.mu.Unlock() }
func (l *Locked) lock() func()  { l.mu.Lock(); return l.mu.Unlock }
func (l *Locked) Sub()          { defer l.lock()(); l.n-- }

type Session struct{ cache *Cache }

func NewSession(c *Cache) *Session { return &Session{c} }

type Message struct{ Op string }

type Parse struct{}

func (Parse) OnMessage(_ Conn, b []byte) (Message, error) { return Message{string(b)}, nil }

type Embedding struct{ *Cache }

func NewEmbedding(c *Cache) Embedding { return Embedding{c} }

func (e Embedding) OnMessage(c Conn, m Message) (Message, error) {
	return m, c.Await(func(context.Context) error {
		e.Put(m.Op) // want Await runs this off the loop
		use(e.Limit())
		return nil
	}, nil)
}

type Store struct {
	cache, private *Cache
	hits           Hits
	locked         *Locked
	session        *Session
}

func NewStore(c *Cache, hits Hits, l *Locked, s *Session) *Store {
	return &Store{cache: c, private: &Cache{}, hits: hits, locked: l, session: s}
}

func (s *Store) Get(c Conn, m Message) error {
	s.cache.Put(m.Op)
	s.cache.reset()
	cache, size := s.cache, s.cache.size
	return c.Await(func(context.Context) error {
		use(size)
		use(cache.size) // want offloop.Cache is state of loop scope
		return nil
	}, func(Conn, error) error {
		cache.Put(m.Op)
		return nil
	})
}

func (s *Store) Load(_ context.Context, m Message) error {
	s.cache.Put(m.Op)         // want Load runs off the loop
	use(s.cache.items[m.Op])  // want is used off the loop
	s.hits[m.Op]++            // want offloop.Hits is state
	s.session.cache.Put(m.Op) // want is used off the loop
	fill(s.cache)             // want is used off the loop
	use(s.cache.turn)         // want is used off the loop
	s.locked.Add()
	s.locked.n++ // want offloop.Locked is state
	s.helper()
	return nil
}

func (s *Store) refill(c Conn) error {
	return c.Await(s.cache.Refill, nil) // want Await runs this off the loop
}

func fill(c *Cache) { c.Put("") }

func (s *Store) helper() {
	delete(s.hits, "") // want that calls helper
}

func (s *Store) Safe(_ context.Context, m Message) error {
	use(s.cache.Limit(), s.cache.limit, s.cache.loads.Add(1), s.cache == nil, s.cache.PutLater(m.Op))
	s.locked.Add()
	s.locked.Sub()
	s.locked.with(func() { s.locked.n++ })
	s.add()
	use(s.cache.name, s.cache.Path(), s.cache.loop.TryExecute(s.cache.reset))
	s.cache.disk.Write()
	s.private.size++
	s.cache.Put(m.Op) //loopgen:ignore
	return s.cache.loop.TryExecute(func() { s.cache.Put(m.Op); s.helper2() })
}

func (s *Store) helper2() { s.cache.size = 0 }

func (s *Store) add() {
	s.locked.mu.Lock()
	defer s.locked.mu.Unlock()
	s.addLocked()
}

func (s *Store) addLocked() { s.locked.n++ }
