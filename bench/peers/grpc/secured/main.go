// Command secured is ../loopgen over TLS, with a certificate that it makes up.
package main

import (
	"crypto/tls"

	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/peers/grpc/secured/loopgen.yaml

func main() {
	Main(func(c *Config) error {
		c.TLS = &tls.Config{Certificates: testcert.NewAuthority().Issue("loopgen").Certificates()}
		return nil
	})
}
