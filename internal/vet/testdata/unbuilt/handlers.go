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

type Empty struct{ mu sync.Mutex }

func NewEmpty() *Empty { return new(Empty) }

type Bucket struct{ tokens int }

func NewBucket() *Bucket { return &Bucket{10} }

type Seen struct{ all map[string]bool }

func NewSeen() *Seen {
	s := new(Seen)
	s.reset()
	return s
}

func (s *Seen) reset() { s.all = map[string]bool{} }

// Needless has no use for the constructors of its parts.
type Needless struct {
	Empty
	Seen
}

func (n *Needless) OnOpen(Conn) error            { n.reset(); return nil }
func (n *Needless) OnMessage(Conn, []byte) error { return nil }

type Index struct{ inner struct{ all map[string]int } }

func NewIndex() *Index {
	i := new(Index)
	i.prepare()
	return i
}

func (i *Index) prepare() { i.inner.all = map[string]int{} }

type Unprepared struct {
	Index  // want whose constructor would not be called
	Bucket // want whose constructor would not be called
}

func (u *Unprepared) OnMessage(Conn, []byte) error { u.tokens--; return nil }
