// Package handler is the public routes of the api example, one of each kind.
package handler

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Conn is a connection that takes responses.
type Conn = loop.Conn[http1.Response]

// API has a method for each route. Those here run on the loop, so they must not block.
type API struct{ mirror loop.Switcher[Mirror] }

// NewAPI is called for each connection.
func NewAPI(mirror loop.Switcher[Mirror]) API { return API{mirror} }

var hello = http1.Text(200, "Hello, World!")

// Plaintext allocates nothing.
func (API) Plaintext(c Conn, _ http1.Request) error { return c.Write(hello) }

// A Greeting is sent as JSON.
type Greeting struct {
	Message string `json:"message"`
}

// JSON is a typed route.
func (API) JSON() (Greeting, error) { return Greeting{"Hello, World!"}, nil }

// Echo returns the body.
func (API) Echo(c Conn, r http1.Request) error {
	return c.Write(http1.Response{ContentType: "application/octet-stream", Body: r.Body()})
}
