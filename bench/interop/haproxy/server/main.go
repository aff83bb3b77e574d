// Server is the generated server that is put behind HAProxy.
package main

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/interop/haproxy/server/loopgen.yaml

import (
	"fmt"
	"os"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Witness answers with its process's id and the two ends of the connection.
type Witness struct{}

func (Witness) OnMessage(c loop.Conn[http1.Response], _ http1.Request) error {
	return c.Write(http1.Text(200, fmt.Sprint(os.Getpid(), c.RemoteAddr(), c.LocalAddr())))
}

func main() { Main() }
