// Package variables tests one generated server under different environments.
package variables

//go:generate go tool loopgen generate

import "github.com/loopgen/loopgen/runtime/loop"

// Prefix begins each answer.
type Prefix struct{ Text string }

// Greeter greets each line.
type Greeter struct {
	Greeting string
	prefix   string
}

// NewGreeter copies the loop's prefix.
func NewGreeter(p *Prefix) Greeter { return Greeter{prefix: p.Text} }

// OnMessage takes a Reply, so that in_flight applies. It never answers the line "hold".
func (g *Greeter) OnMessage(r loop.Reply[[]byte], line []byte) error {
	if string(line) == "hold" {
		return nil //loopgen:ignore
	}
	return r.Send([]byte(g.prefix + g.Greeting + " " + string(line)))
}
