//go:build linux

// Command gnet is the line echo on gnet. The suites choose its build tags.
package main

import (
	"flag"
	"log"
	"sync"

	"github.com/panjf2000/gnet/v2"

	"github.com/loopgen/loopgen/bench/peers/echo/hog"
	"github.com/loopgen/loopgen/bench/peers/echo/lines"
)

// echo runs on one event loop, so its connections share one reply buffer.
type echo struct {
	gnet.BuiltinEventEngine
	out []byte
}

// echoes gives each of several loops an echo of its own.
type echoes struct {
	gnet.BuiltinEventEngine
	byLoop sync.Map
}

func (e *echoes) OnOpen(c gnet.Conn) ([]byte, gnet.Action) {
	own, _ := e.byLoop.LoadOrStore(c.EventLoop(), new(echo))
	c.SetContext(own)
	return nil, gnet.None
}

func (*echoes) OnTraffic(c gnet.Conn) gnet.Action { return c.Context().(*echo).OnTraffic(c) }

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
	addr := flag.String("listen", "127.0.0.1:7400", "address to listen on")
	threads := flag.Int("threads", 1, "number of event loops")
	hog.Flag()
	flag.Parse()
	var handler gnet.EventHandler = &echo{}
	if *threads > 1 {
		handler = &echoes{}
	}
	// With ReusePort the loop accepts for itself, with no hand-over from an acceptor.
	log.Fatal(gnet.Run(handler, "tcp://"+*addr, gnet.WithNumEventLoop(*threads), gnet.WithReusePort(true), gnet.WithTCPNoDelay(gnet.TCPNoDelay)))
}
