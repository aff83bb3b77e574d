package tls_test

import (
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/tls/fixture"
	"github.com/loopgen/loopgen/runtime/looptls"
)

func TestOnOpenSeesTheNegotiatedProtocol(t *testing.T) {
	onOpen := func(c Conn) error {
		defer c.Close(nil)
		state, _ := looptls.State(c)
		return c.Write([]byte("we speak " + state.NegotiatedProtocol))
	}
	s := start(t, Hooks{Open: onOpen}, func(c *fixture.Config) {
		c.FilesTLS = givenTLS.Clone()
		c.FilesTLS.NextProtos = []string{"chat/2"}
	})
	client := trusting(0)
	client.NextProtos = []string{"chat/2"}
	equal(t, "the output", dial(t, s.FilesAddr(), client).Rest(), "we speak chat/2")
}
