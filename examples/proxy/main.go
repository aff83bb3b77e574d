// Command proxy forwards each connection to an upstream server.
//
//	proxy -listen :7401 -upstream localhost:7400
package main

import (
	"errors"
	"flag"

	"github.com/loopgen/loopgen/generated/proxy"
)

//go:generate go tool loopgen generate

func main() {
	upstream := flag.String("upstream", "", "forward to this `address`: host:port, or unix://path")
	proxy.Main(func(config *proxy.Config) error {
		if *upstream == "" {
			return errors.New("-upstream is required, as in -upstream localhost:7400")
		}
		config.Upstream = *upstream
		return nil
	})
}
