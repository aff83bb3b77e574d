package replies

import (
	"context"
	"sync"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Desk is where handlers leave their requests for a test, by name.
type Desk struct {
	Replies     Shelf[loop.Reply[[]byte]]
	Work        Shelf[Work]
	LobbyClosed Shelf[error]
	Hook        func(loop.Reply[[]byte], Message) error
	OnFailure   func(loop.Conn[[]byte], error) error
	WebReplies  Shelf[loop.Reply[http1.Response]]
	WebConns    Shelf[loop.Conn[http1.Response]]
}

// Work is a blocking call under way. It returns when it is given an error, or nil.
type Work struct {
	Context context.Context
	Result  chan error
}

func (d *Desk) block(ctx context.Context, name string) error {
	w := Work{ctx, make(chan error, 1)}
	d.Work.Put(name, w)
	return <-w.Result
}

// A Shelf is a map for any goroutine.
type Shelf[T any] struct {
	mu    sync.Mutex
	items map[string]T
}

// Put stores an item.
func (s *Shelf[T]) Put(name string, item T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.items == nil {
		s.items = map[string]T{}
	}
	s.items[name] = item
}

// Get returns an item, and whether there is one.
func (s *Shelf[T]) Get(name string) (T, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	item, ok := s.items[name]
	return item, ok
}

// Each calls f with every item.
func (s *Shelf[T]) Each(f func(T)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range s.items {
		f(item)
	}
}
