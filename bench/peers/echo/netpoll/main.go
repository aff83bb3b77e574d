//go:build linux

// Command netpoll is the line echo on cloudwego/netpoll.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"log"
	"net"

	"github.com/cloudwego/netpoll"

	"github.com/loopgen/loopgen/bench/peers/echo/lines"
)

func onRequest(_ context.Context, c netpoll.Connection) error {
	if err := echo(c.Reader(), c.Writer()); err != nil {
		return errors.Join(err, c.Close())
	}
	return nil
}

// echo answers straight from netpoll's read buffer into its write buffer. It
// waits for the end of an unfinished line, since netpoll would otherwise call
// it again at once.
func echo(r netpoll.Reader, w netpoll.Writer) error {
	for held := 0; ; {
		in, err := r.Peek(max(r.Len(), held+1))
		if err != nil {
			return err
		}
		// Reserve nothing until there is a reply: MallocAck(0) does not take it back.
		if len(in) <= lines.Max+len("\r") && bytes.IndexByte(in[held:], '\n') < 0 {
			held = len(in)
			continue
		}
		space, err := w.Malloc(len(in))
		if err != nil {
			return err
		}
		out, rest, err := lines.Echo(space[:0], in)
		if err != nil {
			return err
		}
		held = len(rest)
		if err := errors.Join(w.MallocAck(len(out)), w.Flush(), r.Skip(len(in)-held), r.Release()); err != nil || held == 0 {
			return err
		}
	}
}

func main() {
	addr := flag.String("listen", "127.0.0.1:7400", "address to listen on")
	flag.Parse()
	var config net.ListenConfig
	config.SetMultipathTCP(false) // Go's default puts a fallback step in every accept
	listener, err := config.Listen(context.Background(), "tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	loop, err := netpoll.NewEventLoop(onRequest)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(loop.Serve(listener))
}
