package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
)

func TestSlowReaderPausesTheSender(t *testing.T) {
	const total, limit = 200 << 20, 32 << 20
	program := testkit.Build(t, ".")
	var p *testkit.Process
	start := func(r rig) net.Addr {
		p = testkit.Run(r.t, program, "-listen", "127.0.0.1:0", "-upstream", r.upstream.Addr().String())
		return p.Addr("proxy")
	}
	eachWay(t, start, func(t *testing.T, from, to *testkit.Client) {
		// The reader takes nothing until the sender has stalled, and then small
		// pieces. The block's length is odd, so that a lost or repeated chunk shows.
		block := make([]byte, 1<<20+1)
		_, _ = rand.NewChaCha8([32]byte{}).Read(block) // never fails
		stalled, sent := make(chan struct{}), make(chan error, 1)
		go func() { sent <- send(from.Conn.(*net.TCPConn), block, total, sync.OnceFunc(func() { close(stalled) })) }()
		testkit.Receive(t, "the sender to stall", stalled)

		piece := make([]byte, 16<<10)
		for at := 0; at < total; {
			want := block[at%len(block):]
			n, err := to.Read(piece[:min(len(piece), len(want))])
			if err != nil || !bytes.Equal(piece[:n], want[:n]) {
				t.Fatalf("wrong bytes at %d, error %v", at, err)
			}
			at += n
		}
		testkit.Must(t, testkit.Receive(t, "the sender", sent))
		if rest := to.Rest(); rest != "" {
			t.Errorf("%d bytes too many", len(rest))
		}
		peak := peakMemory(t, p.Process.Pid)
		t.Logf("the proxy peaked at %d KiB", peak>>10)
		if peak > limit {
			t.Errorf("that is over %d KiB", limit>>10)
		}
	})
}

// send repeats block up to total bytes, and says when a write stalls.
func send(conn *net.TCPConn, block []byte, total int, stalled func()) error {
	for at := 0; at < total; {
		if err := conn.SetWriteDeadline(time.Now().Add(200 * time.Millisecond)); err != nil {
			return err
		}
		rest := block[at%len(block):]
		n, err := conn.Write(rest[:min(len(rest), total-at)])
		if at += n; errors.Is(err, os.ErrDeadlineExceeded) {
			stalled()
		} else if err != nil {
			return err
		}
	}
	return conn.CloseWrite()
}

func peakMemory(t *testing.T, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	testkit.Must(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(rest, &kib)
	testkit.Must(t, err)
	return kib << 10
}
