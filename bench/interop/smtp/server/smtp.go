// Package server is as much of an SMTP server as STARTTLS needs (RFC 3207).
package server

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/interop/smtp/server/loopgen.yaml

import (
	"crypto/tls"
	"strings"

	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptls"
)

func verb(line []byte) string {
	word, _, _ := strings.Cut(string(line), " ")
	return strings.ToUpper(word)
}

func say(c loop.Conn[[]byte], lines ...string) error {
	for _, line := range lines {
		if err := c.Write([]byte(line + "\r")); err != nil {
			return err
		}
	}
	return nil
}

// Plain takes no mail.
type Plain struct{ secure loop.Switcher[Secure] }

func NewPlain(secure loop.Switcher[Secure]) Plain { return Plain{secure} }

func (Plain) OnOpen(c loop.Conn[[]byte]) error { return say(c, "220 localhost ESMTP") }

func (p Plain) OnMessage(c loop.Conn[[]byte], line []byte) error {
	switch verb(line) {
	case "EHLO":
		return say(c, "250-localhost", "250 STARTTLS")
	case "STARTTLS":
		if err := p.secure.Switch(c, Secure{}); err != nil {
			return err
		}
		return say(c, "220 ready for TLS")
	}
	return say(c, "530 STARTTLS comes first")
}

// Secure accepts any command.
type Secure struct{}

func (Secure) OnMessage(c loop.Conn[[]byte], line []byte) error {
	switch verb(line) {
	case "EHLO":
		state, _ := looptls.State(c)
		return say(c, "250 localhost over "+tls.VersionName(state.Version))
	case "QUIT":
		defer c.Close(nil)
		return say(c, "221 bye")
	}
	return say(c, "250 done: "+verb(line))
}
