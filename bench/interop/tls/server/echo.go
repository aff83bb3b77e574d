// Package server is the generated server that openssl is set against.
package server

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/interop/tls/server/loopgen.yaml

import (
	"crypto/tls"
	"fmt"

	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptls"
)

// Echo returns each line. At "bye" it says what was negotiated, and closes.
type Echo struct{}

func (Echo) OnMessage(c loop.Conn[[]byte], line []byte) error {
	if string(line) != "bye" {
		return c.Write(line)
	}
	defer c.Close(nil)
	state, _ := looptls.State(c)
	return c.Write(fmt.Appendf(nil, "%s alpn=%s sni=%s certificates=%d resumed=%t",
		tls.VersionName(state.Version), state.NegotiatedProtocol, state.ServerName, len(state.PeerCertificates), state.DidResume))
}
