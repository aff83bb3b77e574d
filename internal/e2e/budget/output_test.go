package budget

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func ask(size int) string { return frame(fmt.Sprint("make ", size)) }

// It is over max_write_buffer, and five times max_buffered.
func TestOneMessageOfAnySizeArrives(t *testing.T) {
	s, message := serve(t), padded("echo", 40*miB)
	for name, c := range map[string]net.Conn{
		"plain": testkit.Dial(t, s.FramesAddr()).Conn,
		"TLS":   tls.Client(testkit.Dial(t, s.SecureAddr()).Conn, clientTLS),
	} {
		client := testkit.NewClient(t, c)
		client.Send(message + ask(40*miB) + frame("next"))
		got := make([]byte, len(message))
		_, err := io.ReadFull(client, got)
		testkit.Must(t, err)
		equal(t, name+": the echo is whole", string(got) == message, true)
		_, err = io.ReadFull(client, got) // which is written before the first has all gone
		testkit.Must(t, err)
		client.Expect(frame("next"))
	}
	testkit.Eventually(t, "the memory to be given back", func() bool { return s.Stats().Memory.Used == 0 })
}

func TestUnreadRepliesAreRefusedAndThenDropped(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		var peers []*looptest.Peer
		for range 10 {
			p := n.Dial()
			p.Stall()
			p.Send(ask(3 * miB))
			peers = append(peers, p)
			atMost(t, "the memory in use", n.used(), limit+4*miB)
			n.expectServed()
		}
		equal(t, "the first is aborted", peers[0].Aborted(), false)
		equal(t, "the last is aborted", peers[9].Aborted(), true)

		n.Advance(time.Second)
		refused, served := n.Dial(), n.Dial()
		refused.Send(ask(3 * miB))
		equal(t, "the first is aborted once it has stalled", peers[0].Aborted(), true)
		served.Send(ask(3 * miB))
		equal(t, "the size of the next reply", len(served.Output()), 4+3*miB)
	})
}

func TestABacklogIsHeldAndThenDropped(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		p := n.DialTo(n.Server.EagerAddr())
		p.Stall()
		p.Send(strings.Repeat(ask(10*kiB), 10_000))
		atMost(t, "the memory in use", n.used(), limit)
		equal(t, "it is aborted at once", p.Aborted(), false)
		n.expectServed()
		n.Advance(time.Second)
		equal(t, "it is aborted", p.Aborted(), true)
		equal(t, "the metric", n.dropped("eager"), 1)
	})
}

func TestABacklogThatIsReadInTimeArrives(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		p := n.DialTo(n.Server.EagerAddr())
		p.Stall()
		p.Send(strings.Repeat(ask(10*kiB), 3000))
		n.Advance(400 * time.Millisecond)
		p.Unstall()
		n.Advance(time.Second)
		equal(t, "the size of the replies", len(p.Output()), 3000*(4+10*kiB))
	})
}

func TestABacklogCostsAboutItsSize(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		const replies, size = 5000, 1000
		p, requests := n.DialTo(n.Server.EagerAddr()), strings.Repeat(padded("echo", size-4), replies/100)
		p.Stall()
		before := liveHeap()
		for range 100 {
			p.Send(requests)
		}
		atMost(t, "the memory counted", n.used(), replies*size*5/4)
		atMost(t, "the growth of the heap", liveHeap()-before, replies*size*5/4+miB/2)
		p.Unstall()
		equal(t, "the replies are whole", p.Output() == strings.Repeat(requests, 100), true)
	})
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestReadAheadEndsAtItsLimit(t *testing.T) {
	value := strings.Repeat("v", kiB)
	command, reply := "ECHO "+value+"\r\n", "$1024\r\n"+value+"\r\n"
	simulate(t, func(t *testing.T, n network) {
		within, past := n.DialTo(n.Server.RedisAddr()), n.DialTo(n.Server.RedisAddr())
		within.Stall()
		past.Stall()
		within.Send(strings.Repeat(command, 1000))
		past.Send(strings.Repeat(command, 3000))
		equal(t, "unread within the limit", within.Unread(), 0)
		equal(t, "some is unread past it", past.Unread() > 0, true)
		n.Advance(11 * time.Second)
		equal(t, "the one past the limit is aborted", past.Aborted(), true)
		within.Unstall()
		equal(t, "the replies are whole", within.Output() == strings.Repeat(reply, 1000), true)
	})
}

// The poller reports room only once there is much, which takes this reader over a second.
func TestASlowReaderIsNotTakenForAStalledOne(t *testing.T) {
	s := serve(t)
	slow, waiting := testkit.Dial(t, s.FramesAddr()), testkit.Dial(t, s.FramesAddr())
	slow.Send(ask(20 * miB))
	testkit.Eventually(t, "the reply to be queued", func() bool { return s.Stats().Memory.Used > limit })
	go func() { _, _ = waiting.Write([]byte(padded("size", 10*miB))) }() // which the end of the test cuts short
	pace, piece := time.NewTicker(50*time.Millisecond), make([]byte, 64*kiB)
	defer pace.Stop()
	for range 40 {
		<-pace.C
		_, err := io.ReadFull(slow, piece)
		testkit.Must(t, err)
	}
	_, err := io.CopyN(io.Discard, slow, int64(4+20*miB-40*len(piece)))
	testkit.Must(t, err)
	waiting.Expect(frame(fmt.Sprint(10 * miB)))
}

func TestOutputBelowTheWatermarkIsCounted(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		const peers = 30
		for range peers {
			p := n.Dial()
			p.Stall()
			p.Send(frame("push"))
		}
		n.Advance(time.Second)
		if used := n.used(); used < peers*pushes*kiB*8/10 { // each loop may be a step behind
			t.Errorf("%d bytes are counted", used)
		}
	})
}

func TestWhatTLSHasTakenOfOneMessageDoesNotOverflow(t *testing.T) {
	simulate(t, func(t *testing.T, n network) {
		raw := n.DialTo(n.Server.SecureAddr())
		p := tls.Client(raw.Conn(), clientTLS)
		testkit.Must(t, p.Handshake())
		synctest.Wait()
		raw.Stall()
		_, err := io.WriteString(p, ask(70*kiB))
		testkit.Must(t, err)
		synctest.Wait()
		raw.Unstall()
		_, err = io.CopyN(io.Discard, p, 4+70*kiB)
		testkit.Must(t, err)
	})
}
