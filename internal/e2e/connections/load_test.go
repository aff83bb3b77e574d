package connections

import (
	"bytes"
	"net"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestThousandsOfConnects(t *testing.T) {
	clients := 2000
	if runtime.GOOS != "linux" {
		clients = 100 // the backlog is capped at 128 by default
	}
	s := startOn(t, 2, Script{})
	all := make([]net.Conn, clients)
	var dialing sync.WaitGroup
	for i := range all {
		dialing.Go(func() {
			var err error
			all[i], err = net.DialTimeout("tcp", s.PlainAddr().String(), testkit.Patience)
			is(t, "Dial", err, nil)
		})
	}
	if dialing.Wait(); t.Failed() {
		return
	}
	for _, conn := range all {
		peer{Client: testkit.NewClient(t, conn), t: t}.ping()
	}
}

func TestFirehoseLeavesRoomForOthers(t *testing.T) {
	var hose Conn
	var poured atomic.Int64
	s := start(t, Script{Hooks: Hooks{Message: func(c Conn, msg []byte) error {
		if c == hose {
			poured.Add(1)
			return nil
		}
		return c.Write(msg)
	}}})
	firehose, other := s.connect(s.PlainAddr()), s.connect(s.PlainAddr())
	firehose.on(func(c Conn) {
		hose = c
		var again func(Conn)
		again = func(c Conn) { _ = c.Ref().Do(again) }
		again(c)
	})
	firehose.flood()
	for range 20 {
		before := poured.Load()
		testkit.Eventually(t, "the firehose", func() bool { return poured.Load() > before })
		other.ping()
	}
}

func TestEndlessLineIsRefused(t *testing.T) {
	s := start(t, Script{})
	s.connect(s.PlainAddr()).pour(strings.Repeat("x", 8<<20))
	isA[*loop.DecodeError](t, s.cause())
}

// Copying the frame for each piece would allocate its size hundreds of times.
func TestFrameInSmallPieces(t *testing.T) {
	const pieces = 500
	piece := bytes.Repeat([]byte("x"), 1000)
	s := start(t, Script{})
	p := s.connect(s.PlainAddr())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range pieces {
		_, err := p.Write(piece)
		testkit.Must(t, err)
		p.on(func(Conn) {})
	}
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > uint64(10*pieces*len(piece)) {
		t.Errorf("allocated %d bytes", n)
	}
	p.Send("\n")
	p.Expect(strings.Repeat(string(piece), pieces) + "\n")
}

func TestBuffersAreGivenBack(t *testing.T) {
	const clients = 200
	frame := strings.Repeat("x", 100<<10)
	for name, leftover := range map[string]string{"whole frames": "", "and the start of another": "y"} {
		t.Run(name, func(t *testing.T) {
			s, before := start(t, Script{}), heapInUse()
			var all []peer
			for range clients {
				p := s.connect(s.PlainAddr())
				p.Send(frame)
				all = append(all, p)
			}
			for _, p := range all {
				p.Send("\n" + leftover)
				p.Expect(frame + "\n")
			}
			if grown := heapInUse() - before; grown > 8<<20 { // a loop keeps 4 MiB of spares
				t.Errorf("%d idle connections hold %d bytes", clients, grown)
			}
		})
	}
}
