package connections

import (
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

func TestUnusedConnectionsGiveWay_Slow(t *testing.T) {
	child := runChild(t, 40)
	connect := func() peer { return peer{Client: testkit.Dial(t, child.Addr("plain")), t: t} }
	used := connect()
	used.ping()
	oldest := connect()
	for range 40 {
		connect()
	}
	connect().ping()
	oldest.expectReset()
	used.ping()
	child.Log.Await(t, "descriptors have run out")
}
