//go:build linux

// Command gnet relays tasks with EventLoop.Execute.
package main

import (
	"context"
	"log"
	"net"

	"github.com/panjf2000/gnet/v2"

	"github.com/loopgen/loopgen/bench/peers/tasks/relay"
)

// twoLoops opens a short-lived connection on each, since gnet reveals a loop only
// through a connection.
func twoLoops() (loops [2]gnet.EventLoop) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	relay.Check(err)
	client, err := gnet.NewClient(&gnet.BuiltinEventEngine{}, gnet.WithNumEventLoop(len(loops)))
	relay.Check(err)
	relay.Check(client.Start())
	for i := range loops {
		conn, err := client.Dial("tcp", listener.Addr().String())
		relay.Check(err)
		loops[i] = conn.EventLoop()
	}
	relay.Check(listener.Close())
	if loops[0] == loops[1] {
		log.Fatal("both connections are on one loop")
	}
	return loops
}

func main() {
	loops, ctx := twoLoops(), context.Background()
	relay.Main(func(i int, task func()) func() error {
		l, runnable := loops[i], gnet.RunnableFunc(func(context.Context) error { task(); return nil })
		return func() error { return l.Execute(ctx, runnable) }
	})
}
