package admin_test

import (
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/admin/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/loop"
)

// burst is many times what the 4 KiB buffers of the fixture's sink and upstream hold.
const burst = 200

func sendBurst(c *testkit.Client) {
	for range burst {
		c.Send("x")
	}
}

// expectAccounted waits until each datagram is either handled or counted as dropped.
func expectAccounted(t *testing.T, sent int64, stats func() admin.EndpointStats) (dropped int64) {
	t.Helper()
	testkit.Eventually(t, "every datagram to be accounted for", func() bool {
		e := stats()
		dropped = e.DatagramsDropped
		return dropped > 0 && e.MessagesReceived+dropped == sent
	})
	return dropped
}

// stuckSink returns a server whose sink has been sent a burst, and then nothing, while
// its loop was stuck in the one datagram before.
func stuckSink(t *testing.T) server {
	entered, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	s := build(t, fixture.Config{AdminAddr: "0", Hooks: Hooks{Message: func(_ Conn, text string) error {
		if text == "block" {
			close(entered)
			<-release
		}
		return nil
	}}})
	testkit.Start(t, s)
	c := testkit.Dial(t, s.SinkAddr())
	c.Send("block")
	<-entered
	sendBurst(c)
	return s
}

func (s server) sink() admin.EndpointStats { return s.Stats().Listeners["sink"] }

func TestDropsOfTheLastBurstAreCounted(t *testing.T) {
	s := stuckSink(t)
	dropped := strconv.FormatInt(expectAccounted(t, burst+1, s.sink), 10)
	s.expect("/metrics", 200, `loopgen_datagrams_dropped_total{client="",listener="sink",server="fixture"} `+dropped+"\n")
	s.log.Await(t, "listener=sink datagrams=")
}

func TestDropsAreCountedAtTheClose(t *testing.T) {
	s := stuckSink(t)
	testkit.Must(t, s.Shutdown(t.Context()))
	expectAccounted(t, burst+1, s.sink)
}

func TestDropsAreCountedDuringAHold(t *testing.T) {
	paused := make(chan loop.Ref[[]byte])
	s := build(t, fixture.Config{Hooks: Hooks{Message: func(c Conn, text string) error {
		if text == "pause" {
			c.Pause()
			paused <- c.Ref()
		}
		return nil
	}}})
	testkit.Start(t, s)
	c := testkit.Dial(t, s.SinkAddr())
	c.Send("pause")
	ref := <-paused
	for round := range int64(2) {
		sendBurst(c)
		testkit.Eventually(t, "more drops", func() bool { return s.sink().DatagramsDropped > round*burst+burst/2 })
	}
	testkit.Must(t, ref.Do(Conn.Resume))
	expectAccounted(t, 2*burst+1, s.sink)
}

func TestClientCountsDrops(t *testing.T) {
	peer, err := net.ListenPacket("udp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer func() { _ = peer.Close() }()
	testkit.Must(t, peer.SetDeadline(time.Now().Add(testkit.Patience)))
	s := start(t)
	release := make(chan struct{})
	dial(t, s.Server, "udp://"+peer.LocalAddr().String(), fixture.Upstream{Message: func() { <-release }})
	_, client, err := peer.ReadFrom(make([]byte, 16))
	for i := 0; i < burst && err == nil; i++ {
		_, err = peer.WriteTo([]byte("x\n"), client)
	}
	close(release)
	testkit.Must(t, err)
	expectAccounted(t, burst, func() admin.EndpointStats { return s.Stats().Clients["upstream"] })
}
