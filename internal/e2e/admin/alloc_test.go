//go:build !race

package admin_test

import (
	"io"
	"net"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

func TestCountingDoesNotAllocate(t *testing.T) {
	s := start(t)
	for addr, text := range map[net.Addr]string{s.LinesAddr(): "ping\n", s.WebAddr(): request("GET /status/200") + request("GET /status/404")} {
		c, ask := testkit.Dial(t, addr), []byte(text)
		reply := make([]byte, 4096)
		c.Send(text)
		n, err := c.Conn.Read(reply) // a turn's output is one write
		testkit.Must(t, err)
		equal(t, "allocations for "+text, testing.AllocsPerRun(500, func() {
			if _, err = c.Write(ask); err == nil {
				_, err = io.ReadFull(c.Conn, reply[:n])
			}
			testkit.Must(t, err)
		}), 0)
	}
}
