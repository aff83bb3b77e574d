package binding

import (
	"context"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/binding/handler"
	"github.com/loopgen/loopgen/internal/e2e/binding/ports"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func connections(g *loop.Group) (n int) {
	for l := range g.Loops() {
		n += l.Connections()
	}
	return n
}

func TestAGuestsHungWorkIsNotLeftToTheOwner(t *testing.T) {
	host := start(t, new(handler.Hooks))
	working, finish := make(chan struct{}), make(chan struct{})
	hooks := &handler.Hooks{Work: func() { close(working); <-finish }}
	config, _ := configure(t, hooks)
	config.WorkerGroup = host.WorkerGroup()
	guest, err := ports.New(config)
	testkit.Must(t, err)
	testkit.Must(t, guest.Start())
	testkit.Dial(t, guest.MainAddr()).Send("work\n")
	<-working
	ended, end := context.WithCancel(t.Context())
	end()
	_ = guest.Shutdown(ended)
	<-guest.Done()
	equal(t, "connections on the owner's loops", connections(host.WorkerGroup()), 0)
	close(finish)
	testkit.Must(t, host.Shutdown(t.Context()))
	equal(t, "calls of OnClose after the guest's end", hooks.Closed.Load(), 0)
}
