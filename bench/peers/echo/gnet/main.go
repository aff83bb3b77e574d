//go:build linux

// Command gnet is the line echo on gnet. The suites choose its build tags.
package main

import (
	"flag"
	"log"

	"github.com/panjf2000/gnet/v2"

	"github.com/loopgen/loopgen/bench/peers/echo/lines"
)

// echo runs on one event loop, so its connections share one reply buffer.
type echo struct {
	gnet.BuiltinEventEngine
	out []byte
}

func (e *echo) OnTraffic(c gnet.Conn) gnet.Action {
	in, err := c.Peek(-1)
	if err != nil {
		return gnet.Close
	}
	out, rest, err := lines.Echo(e.out[:0], in)
	if err != nil {
		return gnet.Close
	}
	if len(out) == 0 {
		return gnet.None // Discard(0) would drop the unfinished line
	}
	e.out = out
	if _, err := c.Discard(len(in) - len(rest)); err != nil {
		return gnet.Close
	}
	if _, err := c.Write(out); err != nil {
		return gnet.Close
	}
	return gnet.None
}

func main() {
	addr := flag.String("listen", "127.0.0.1:7000", "address to listen on")
	flag.Parse()
	// With ReusePort the loop accepts for itself, with no hand-over from an acceptor.
	log.Fatal(gnet.Run(&echo{}, "tcp://"+*addr, gnet.WithNumEventLoop(1), gnet.WithReusePort(true), gnet.WithTCPNoDelay(gnet.TCPNoDelay)))
}
