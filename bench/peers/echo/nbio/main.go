//go:build linux

// Command nbio is the line echo on nbio.
package main

import (
	"bytes"
	"context"
	"flag"
	"log"
	"net"

	"github.com/lesismal/nbio"

	"github.com/loopgen/loopgen/bench/peers/echo/lines"
)

// echo runs on one poller, so its connections share one reply buffer. A
// connection has a session only while it has an unfinished line.
type echo struct{ out []byte }

func (e *echo) onData(c *nbio.Conn, in []byte) {
	held, holding := c.Session().([]byte)
	if holding {
		in = append(held, in...)
	}
	out, rest, err := lines.Echo(e.out[:0], in)
	if err == nil && len(out) > 0 {
		e.out = out
		_, err = c.Write(out)
	}
	switch {
	case err != nil:
		_ = c.CloseWithError(err)
	case len(rest) == 0:
		c.SetSession(nil)
	case holding:
		c.SetSession(rest)
	default:
		c.SetSession(bytes.Clone(rest)) // rest is in the poller's buffer
	}
}

func main() {
	addr := flag.String("listen", "127.0.0.1:7400", "address to listen on")
	flag.Parse()
	engine := nbio.NewEngine(nbio.Config{
		Network: "tcp",
		Addrs:   []string{*addr},
		NPoller: 1,
		Listen: func(network, addr string) (net.Listener, error) {
			config := net.ListenConfig{KeepAlive: -1} // saves four system calls a connection
			config.SetMultipathTCP(false)
			return config.Listen(context.Background(), network, addr)
		},
	})
	engine.OnData(new(echo).onData)
	if err := engine.Start(); err != nil {
		log.Fatal(err)
	}
	engine.Wait()
}
