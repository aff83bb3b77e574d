package sys_test

import (
	"bytes"
	"io"
	"slices"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

func connect(t *testing.T) (int, *testkit.Client) {
	o := &sys.Options{TCP: true, NoDelay: true, SendBuffer: 64 << 10}
	e := listen(t, "tcp", "127.0.0.1:0", o)
	client := testkit.Dial(t, e.Local)
	return accept(t, e.FD, o), client
}

func TestWritevKeepsOrderAcrossShortWrites(t *testing.T) {
	fd, client := connect(t)
	parts := make([][]byte, sys.MaxParts)
	for i := range parts {
		parts[i] = bytes.Repeat([]byte{byte(i)}, i%5*100_003) // some are empty
	}
	want := slices.Concat(parts...)
	for len(want) > 0 {
		var n int
		testkit.Eventually(t, "room", func() bool {
			var errno syscall.Errno
			n, errno = host.Writev(fd, parts)
			if errno != 0 && errno != syscall.EAGAIN {
				t.Fatal(errno)
			}
			return errno == 0
		})
		if len(parts) == sys.MaxParts && n == len(want) {
			t.Fatal("the first write was not short")
		}
		got := make([]byte, n)
		_, err := io.ReadFull(client, got)
		testkit.Must(t, err)
		if !bytes.Equal(got, want[:n]) {
			t.Fatalf("wrong bytes with %d to go", len(want))
		}
		want = want[n:]
		for len(parts) > 1 && n >= len(parts[0]) {
			n -= len(parts[0])
			parts = parts[1:]
		}
		parts[0] = parts[0][n:]
	}
}

func TestWritevReportsAFullSocketAndAReset(t *testing.T) {
	fd, client := connect(t)
	parts := [][]byte{make([]byte, 1<<20), make([]byte, 1<<20)}
	await := func(want ...syscall.Errno) {
		testkit.Eventually(t, want[0].Error(), func() bool {
			_, errno := host.Writev(fd, parts)
			return slices.Contains(want, errno)
		})
	}
	await(syscall.EAGAIN)
	client.Reset()
	await(syscall.ECONNRESET, syscall.EPIPE)
	await(syscall.EPIPE)
}

func TestWritevDoesNotAllocate(t *testing.T) {
	fd, _ := connect(t)
	parts := slices.Repeat([][]byte{{'x'}}, sys.MaxParts)
	allocations := testing.AllocsPerRun(10, func() {
		if n, errno := host.Writev(fd, parts); n != len(parts) {
			t.Fatalf("wrote %d: %v", n, errno)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
