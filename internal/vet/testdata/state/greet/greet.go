package greet

import "github.com/loopgen/loopgen/runtime/loop"

type Greeter struct{ text []byte }

func New(text []byte) Greeter { return Greeter{text} } // want name it NewGreeter

func (g Greeter) OnMessage(c loop.Conn[[]byte], _ []byte) error { return c.Write(g.text) }
