package dgram

import (
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

func listenUDP(t *testing.T) sys.Endpoint {
	e, err := Host{}.ListenPacket("udp", "127.0.0.1:0", sys.ListenOptions{}, new(sys.Options))
	testkit.Must(t, err)
	t.Cleanup(func() { sys.Host{}.Close(e.FD, nil) })
	return e
}

func TestBatchesGrowWithTheTraffic(t *testing.T) {
	e := listenUDP(t)
	client := testkit.Dial(t, e.Local)
	var batch Batch
	receive := func(count int) (sizes []int) {
		for i := range count {
			client.Send(strconv.Itoa(i))
		}
		next := 0
		testkit.Eventually(t, "the datagrams", func() bool {
			if (Host{}).Receive(e.FD, &batch) == 0 {
				sizes = append(sizes, len(batch.Datagrams))
			}
			for _, d := range batch.Datagrams {
				if string(d.Data) != strconv.Itoa(next) || d.From.Remote.String() != client.LocalAddr().String() {
					t.Fatalf("datagram %d is %q from %v", next, d.Data, d.From)
				}
				next++
			}
			return next == count
		})
		return sizes
	}
	for range 10 {
		receive(1)
	}
	if batch.space.slots > 2 {
		t.Errorf("a quiet socket has %d slots", batch.space.slots)
	}
	if sizes := receive(100); slices.Max(sizes) != maxBatch {
		t.Errorf("a burst came in batches of %v, want up to %d", sizes, maxBatch)
	}
}

func TestSmallDatagramBuffersAreRaised(t *testing.T) {
	e, o := listenUDP(t), new(sys.Options)
	fd := e.FD
	for _, option := range []int{unix.SO_RCVBUF, unix.SO_SNDBUF} {
		testkit.Must(t, unix.SetsockoptInt(fd, unix.SOL_SOCKET, option, 9216)) // as on BSD
		inherited, err := Inherit(fd, e.Local, o)
		testkit.Must(t, err)
		sys.Host{}.Close(inherited.FD, nil)
		if size, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, option); err != nil || size < datagramBuffer {
			t.Errorf("option %d is %d, error %v", option, size, err)
		}
	}
}
