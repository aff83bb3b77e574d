package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/generated/kv"
	"github.com/loopgen/loopgen/internal/testkit"
)

const (
	loops = 4

	ok   = "+OK\r\n"
	null = "$-1\r\n"
	pong = "+PONG\r\n"
)

// start runs a server on real sockets. Its loops take connections in turn.
func start(t *testing.T, config kv.Config) *kv.Server {
	t.Helper()
	testkit.NoLeaks(t)
	config.Addr, config.Threads = "127.0.0.1:0", loops
	if config.Logger == nil {
		config.Logger = testkit.NewLog(t).Logger()
	}
	srv, err := kv.New(config)
	testkit.Must(t, err)
	testkit.Start(t, srv)
	return srv
}

type client struct {
	*testkit.Client
	t *testing.T
}

func dial(t *testing.T, srv *kv.Server) client {
	t.Helper()
	return client{testkit.Dial(t, srv.Addr()), t}
}

// oneOnEachLoop returns a client of every loop.
func oneOnEachLoop(t *testing.T, srv *kv.Server) (clients []client) {
	t.Helper()
	for range loops {
		c := dial(t, srv)
		c.do("PING", pong)
		clients = append(clients, c)
	}
	for l := range srv.WorkerGroup().Loops() {
		if l.Connections() == 0 {
			t.Fatalf("%s has no client", l.Name())
		}
	}
	return clients
}

// do sends a command whose arguments have spaces between, and checks the reply.
func (c client) do(command, reply string) {
	c.t.Helper()
	c.Send(request(command))
	c.Expect(reply)
}

// readInt reads an integer reply.
func (c client) readInt() int {
	c.t.Helper()
	n, err := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(c.Line()), ":"))
	testkit.Must(c.t, err)
	return n
}

// await repeats a command until it gives the integer n.
func (c client) await(command string, n int) {
	c.t.Helper()
	testkit.Eventually(c.t, fmt.Sprint(command, " to give ", n), func() bool {
		c.Send(request(command))
		return c.readInt() == n
	})
}

// skipTo reads up to and including a line.
func (c client) skipTo(line string) {
	c.t.Helper()
	for c.Line() != line+"\r" {
	}
}

func (c client) useRESP3() {
	c.t.Helper()
	c.do("HELLO 3", "%7\r\n")
	c.skipTo("*0")
}

func request(command string) string { return array(strings.Fields(command)...) }
func bulk(s string) string          { return fmt.Sprintf("$%d\r\n%s\r\n", len(s), s) }
func integer(n int) string          { return fmt.Sprintf(":%d\r\n", n) }
func failure(text string) string    { return "-ERR " + text + "\r\n" }

func array(items ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "*%d\r\n", len(items))
	for _, item := range items {
		b.WriteString(bulk(item))
	}
	return b.String()
}
