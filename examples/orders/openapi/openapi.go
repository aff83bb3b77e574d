// Package openapi serves the description of the service.
package openapi

import (
	_ "embed"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

//go:embed openapi.json
var document []byte

// A Document is the one that go generate writes.
type Document struct{}

// Get returns this description.
func (Document) Get(c loop.Conn[http1.Response], _ http1.Request) error {
	return c.Write(http1.Response{ContentType: "application/json", Body: document})
}
