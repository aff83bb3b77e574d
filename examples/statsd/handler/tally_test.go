package handler

import (
	"errors"
	"strconv"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func count(c Collector, line []byte) error {
	m, err := Parser{}.OnMessage(loop.Conn[[]byte]{}, line)
	if err != nil {
		return err
	}
	return c.OnMessage(loop.Conn[[]byte]{}, m)
}

func TestNamesAreBounded(t *testing.T) {
	c := NewCollector(new(NewTally()))
	for i := range maxNames {
		testkit.Must(t, count(c, []byte(strconv.Itoa(i)+":1|c")))
	}
	if err := count(c, []byte("new:1|c")); !errors.Is(err, errTooManyNames) {
		t.Errorf("a name past the limit: %v", err)
	}
	testkit.Must(t, count(c, []byte("0:1|c")))
}

func TestKnownNameAllocatesNothing(t *testing.T) {
	c, line := NewCollector(new(NewTally())), []byte("query:12.5|ms|@0.1")
	if n := testing.AllocsPerRun(100, func() { testkit.Must(t, count(c, line)) }); n != 0 {
		t.Errorf("%v allocations a metric", n)
	}
}
