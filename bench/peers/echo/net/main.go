//go:build linux

// Command net is the line echo on the standard library, with a goroutine for
// each connection.
package main

import (
	"context"
	"flag"
	"log"
	"net"

	"github.com/loopgen/loopgen/bench/peers/echo/hog"
	"github.com/loopgen/loopgen/bench/peers/echo/lines"
)

func main() {
	addr := flag.String("listen", "127.0.0.1:7400", "address to listen on")
	flag.Int("threads", 0, "accepted for the suites' sake: there are no loops")
	hog.Flag()
	flag.Parse()
	config := net.ListenConfig{KeepAlive: -1} // saves four system calls a connection
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	for {
		c, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go lines.Serve(c)
	}
}
