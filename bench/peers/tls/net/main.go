//go:build linux

// Command net is the line echo on crypto/tls and net, with a goroutine for each
// connection.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"log"
	"net"

	"github.com/loopgen/loopgen/bench/peers/echo/lines"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

func main() {
	addr := flag.String("listen", "127.0.0.1:7400", "address to listen on")
	flag.Parse()
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	secure := &tls.Config{Certificates: testcert.NewAuthority().Issue("net").Certificates()}
	for {
		c, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go lines.Serve(tls.Server(c, secure))
	}
}
