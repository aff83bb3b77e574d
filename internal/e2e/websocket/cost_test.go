//go:build !race

package websocket_test

import (
	"errors"
	"io"
	"net"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/internal/testkit/wstest"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestEchoesAndPongsDoNotAllocate(t *testing.T) {
	c, next := dial(t, serve(t, Hooks{})), frame(text, "split é")
	c.Send(next[:9])
	in := []byte(next[9:] + frame(data, "whole") + frame(ping, "a") + next[:9])
	out := make([]byte, len(reply(text, "split é")+reply(data, "whole")+reply(pong, "a")))
	codectest.NoAllocs(t, func() {
		_, err := c.Write(in)
		testkit.Must(t, err)
		_, err = io.ReadFull(c.Conn, out)
		testkit.Must(t, err)
	})
}

// A payload is what follows a header that the codec has taken.
func TestATricklingFrameIsReadOnce(t *testing.T) {
	const header = 14
	codec, whole := new(websocket.Codec), []byte(frame(text, repeat("a€", 50_000)))
	if _, n, err := codec.Decode(whole[:header], false); n != header || !errors.Is(err, loop.Drop) {
		t.Fatalf("took %d bytes of the header: %v", n, err)
	}
	codectest.Linear(t, codec, whole[header:])
}

func TestFragmentsAreNotCopiedAgainAndAgain(t *testing.T) {
	const size = 1 << 18
	codec, one, buffer := new(websocket.Codec), fragment(more, "a"), make([]byte, 16)
	before := memory().TotalAlloc
	_, _, _ = codec.Decode([]byte(fragment(text, "")), false)
	for range size {
		_, _, _ = codec.Decode(append(buffer[:0], one...), false)
	}
	m, _, err := codec.Decode([]byte(frame(more, "")), false)
	if spent := memory().TotalAlloc - before; len(m.Data) != size || err != nil || spent > 5*size {
		t.Errorf("joined %d bytes for %d of memory: %v", len(m.Data), spent, err)
	}
}

func memory() (m runtime.MemStats) {
	runtime.GC() // the first only ages what sync.Pools hold
	runtime.GC()
	runtime.ReadMemStats(&m)
	return m
}

// The clients are bare descriptors, which take nothing from the heap.
func TestAnIdleConnectionIsSmall(t *testing.T) {
	const connections = 80 // in a batch
	srv, long := serve(t, Hooks{}), repeat("a", 20_000)
	in := []byte(wstest.Handshake("/") + fragment(text, long) + frame(more, long) + frame(text, long))
	out := make([]byte, len(wstest.Accepted+"\r\n"+reply(text, long+long)+reply(text, long)))
	var fds []int
	connect := func() {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		testkit.Must(t, err)
		fds = append(fds, fd)
		testkit.Must(t, unix.Connect(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: srv.PlainAddr().(*net.TCPAddr).Port}))
		_, err = unix.Write(fd, in)
		testkit.Must(t, err)
		if n, _, err := unix.Recvfrom(fd, out, unix.MSG_WAITALL); n != len(out) {
			t.Fatalf("read %d bytes of %d: %v", n, len(out), err)
		}
	}
	defer func() {
		for _, fd := range fds {
			_ = unix.Close(fd)
		}
	}()
	// The loop makes most of its buffers now. One waits until the input is split in
	// a certain way, and its tables grow now and then. The least batch has neither.
	connect()
	var batches [5]int64
	for i := range batches {
		before := memory().HeapAlloc
		for range connections {
			connect()
		}
		batches[i] = int64(memory().HeapAlloc-before) / connections
	}
	runtime.KeepAlive(connect) // with its buffers, which were counted before
	t.Logf("bytes each, by batch: %d", batches)
	// In resident memory, the collector's headroom adds half as much again.
	if each := slices.Min(batches[:]); each < 100 || each > 640 {
		t.Errorf("an idle connection keeps %d bytes", each)
	}
}
