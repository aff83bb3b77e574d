// Package hello is the GET /plaintext of examples/api, by itself.
package hello

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Routes has the one route.
type Routes struct{}

var hello = http1.Text(200, "Hello, World!")

// Plaintext runs on the loop.
func (Routes) Plaintext(c loop.Conn[http1.Response], _ http1.Request) error { return c.Write(hello) }
