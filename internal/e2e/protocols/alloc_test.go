//go:build !race

package protocols

import (
	"io"
	"net"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture/probe"
	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture/tables"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
)

func TestAnAnsweredRequestDoesNotAllocate(t *testing.T) {
	s := start(t, nil)
	for addr, request := range map[net.Addr]string{
		s.StreamAddr():    marshal(t, echo(1)),
		s.DatagramsAddr(): marshal(t, probe.Probe{Values: []uint16{1, 2, 3}}),
	} {
		c, frame := testkit.Dial(t, addr), []byte(request)
		codectest.NoAllocs(t, func() {
			_, err := c.Write(frame)
			testkit.Must(t, err)
			_, err = io.ReadFull(c, frame) // the answer is the same bytes
			testkit.Must(t, err)
		})
	}
}

func TestACallDoesNotAllocate(t *testing.T) {
	s := start(t, nil)
	l, addr, request, ended := s.WorkerGroup().Loop(0), s.StreamAddr().String(), echo(1), make(chan error, 1)
	done := func(_ tables.Response, err error) { ended <- err }
	call := func() { s.TaggedPool().Call(l, addr, request, done) }
	codectest.NoAllocs(t, func() {
		testkit.Must(t, l.Execute(call))
		testkit.Must(t, <-ended)
	})
}
