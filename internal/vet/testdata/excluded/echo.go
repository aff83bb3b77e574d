package excluded

import "github.com/loopgen/loopgen/runtime/loop"

type Conn = loop.Conn[[]byte]

type base struct{}

type Echo struct{ base }

func (Echo) OnMessage(c Conn, b []byte) error { return c.Write(b) }

type Store struct{}
