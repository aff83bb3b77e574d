package unbuilt

import (
	"bytes"
	"sync"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Conn = loop.Conn[[]byte]

type Orders struct{ all map[string]int }

func NewOrders() *Orders { return &Orders{map[string]int{}} }

func (o *Orders) OnMessage(_ Conn, b []byte) error { o.all[string(b)]++; return nil }

type Pointer struct {
	*Orders // want unbuilt.Pointer embeds *unbuilt.Orders, which would be nil
}

// MakePointer is no constructor.
func MakePointer() *Pointer {
	p := &Pointer{NewOrders()}
	p.Orders = NewOrders()
	return p
}

type Value struct {
	Orders // want whose constructor would not be called
}

type Handler interface{ OnMessage(Conn, []byte) error }

type Interface struct {
	Handler // want add a NewInterface that sets Handler
}

type inner struct {
	*Orders // want unbuilt.Nested embeds
}

type Nested struct{ inner }

type Forgetful struct {
	*Orders // want set Orders in NewForgetful
}

func NewForgetful() Forgetful { return Forgetful{} }

type Field struct {
	orders *Orders // want has a field orders
}

func (f Field) OnMessage(c Conn, b []byte) error { return f.orders.OnMessage(c, b) }

type Shelf struct {
	*sync.Mutex // want unbuilt.Shelf embeds *sync.Mutex
}

type Built struct{ *Orders }

func NewBuilt() Built { return Built{NewOrders()} }

type Late struct{ *Orders }

func (l *Late) OnOpen(Conn) error { l.Orders = NewOrders(); return nil }

type Limits struct{ Most int }

type Zero struct {
	bytes.Buffer
	*Limits
	*Orders //loopgen:ignore
}

type Given struct{ *Orders }
