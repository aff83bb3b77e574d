package program_test

import (
	"flag"

	"github.com/loopgen/loopgen/generated/proxy"
)

// A program reaches this package through the generated Main, which serves until
// a signal, and parses the program's flags with its own.
func Example() {
	upstream := flag.String("upstream", "127.0.0.1:7400", "where to forward to")
	proxy.Main(func(config *proxy.Config) error {
		config.Upstream = *upstream
		return nil
	})
}
