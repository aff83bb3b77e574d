package streams

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

type Session struct {
	user   string
	tenant string
	visits int
	hits   atomic.Int64
}

func NewSession() *Session { return &Session{tenant: "a"} }

type Guarded struct {
	mu sync.Mutex
	n  int
}

func (g *Guarded) Add() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.n++
}

type Both struct {
	session *Session
	guarded *Guarded
	own     int
}

func NewBoth(s *Session, g *Guarded) *Both { return &Both{session: s, guarded: g} }

func (b *Both) Blocking(context.Context, http1.Request) (http1.Response, error) {
	b.session.visits++ // want streams.Session is shared by the streams of a connection of HTTP/2
	return http1.Response{}, nil
}

func (b *Both) Typed(context.Context, http1.Request) (int, error) {
	return b.session.visits, nil // want Typed runs off the loop
}

func (b *Both) Std(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("User", b.session.user) // want guard it with a mutex or an atomic
}

func (b *Both) Loop(c loop.Conn[http1.Response], r http1.Request) error {
	b.session.user = string(r.Header("User"))
	return c.Write(http1.Response{})
}

func (b *Both) Safe(context.Context, http1.Request) (http1.Response, error) {
	b.own++
	b.session.hits.Add(1)
	b.guarded.Add()
	return http1.Text(200, b.session.tenant), nil
}

// Old has one request at a time.
type Old struct{ session *Session }

func NewOld(s *Session) Old { return Old{s} }

func (o Old) Serve(context.Context, http1.Request) (http1.Response, error) {
	o.session.visits++
	return http1.Response{}, nil
}
