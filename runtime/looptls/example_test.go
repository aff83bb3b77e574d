package looptls_test

import (
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptls"
)

// The handshake is over by OnOpen, so a handler can read there what was agreed.
func ExampleState() {
	onOpen := func(c loop.Conn[[]byte]) error {
		state, secure := looptls.State(c)
		if !secure {
			return c.Write([]byte("we speak in the clear"))
		}
		return c.Write([]byte("we speak " + state.NegotiatedProtocol))
	}
	_ = onOpen
}
