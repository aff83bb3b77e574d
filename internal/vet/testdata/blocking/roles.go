package blocking

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[[]byte]

type Message struct{ Op int }

type Codec struct{}

func (Codec) Decode([]byte, bool) (Message, int, error) {
	time.Sleep(1) // want Decode runs on the loop
	return Message{}, 0, nil
}

func (Codec) Encode(dst, _ []byte) ([]byte, error) {
	time.Sleep(1) // want Encode runs on the loop
	return dst, nil
}

type events struct{}

func (events) OnClose(conn, error) { time.Sleep(1) } // want OnClose runs on the loop

type Stage[T any] struct{ events }

func NewStage[T any](*Session, *Cache) Stage[T] {
	time.Sleep(1) // want NewStage runs on the loop
	return Stage[T]{}
}

func (Stage[T]) OnMessage(_ conn, m T) (T, error) {
	time.Sleep(1) // want OnMessage runs on the loop
	return m, nil
}

func (Stage[T]) OnWrite(b []byte) ([]byte, error) {
	time.Sleep(1) // want OnWrite runs on the loop
	return b, nil
}

func (Stage[T]) NeverCalled() { time.Sleep(1) }

type Session struct{}

func NewSession() Session {
	time.Sleep(1) // want NewSession runs on the loop
	return Session{}
}

type Cache struct{}

func NewCache(l loop.Loop) Cache {
	time.Sleep(1)
	l.ScheduleAtFixedRate(0, 1, func() error {
		time.Sleep(1) // want ScheduleAtFixedRate runs this on the loop
		return nil
	})
	return Cache{}
}

type Poller struct{ caches loop.Each[Cache] }

func (p Poller) Run(context.Context) error {
	time.Sleep(1)
	return p.caches.Do(0, func(*Cache) { time.Sleep(1) }) // want Do runs this on the loop
}

func (p Poller) tell(c conn) error {
	return p.caches.Broadcast(c, func(*Cache) { time.Sleep(1) }) // want Broadcast runs this on the loop
}

type Gate struct{}

func (Gate) OnListen(net.Addr) error { time.Sleep(1); return nil }

func (Gate) OnAccept(remote net.Addr) error {
	_, err := net.LookupAddr(remote.String()) // want net.LookupAddr blocks
	return err
}

type Chooser struct{}

func (Chooser) Choose(*loop.Group, netip.AddrPort) int {
	time.Sleep(1) // want Choose runs on the loop
	return 0
}

type Policy struct{}

func (Policy) Reject(loop.Loop, func()) error { time.Sleep(1); return nil }

type Serves struct{}

func (Serves) Serve(context.Context, []byte) error { time.Sleep(1); return nil }

type Datagrams struct{}

func NewDatagrams() Datagrams { time.Sleep(1); return Datagrams{} }

func (Datagrams) OnMessage(conn, []byte) error {
	time.Sleep(1) // want use c.After
	return nil
}

type Web struct{}

func (Web) OnLoop(loop.Conn[http1.Response], http1.Request) error {
	time.Sleep(1) // want OnLoop runs on the loop
	return nil
}

func (Web) Typed(context.Context, http1.Request) (int, error) { time.Sleep(1); return 0, nil }
func (Web) Standard(http.ResponseWriter, *http.Request)       { time.Sleep(1) }
