//go:build !race

package budget

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/wstest"
	"github.com/loopgen/loopgen/runtime/loop"
)

const quickFlood = "unread responses"

func TestFloodsStayUnderGOMEMLIMIT(t *testing.T) { flood(t, false) }

func TestFloodsStayUnderGOMEMLIMIT_Slow(t *testing.T) { flood(t, true) }

// flood offers a process 3 GB that it can never be rid of, in the quick way or in the others.
func flood(t *testing.T, slow bool) {
	program, zeros := testkit.Build(t, "./flooded"), make([]byte, 60*miB)
	length := func(n int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }
	upload := fmt.Sprintf("POST /upload HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n", 16*miB)
	fragment := wstest.Handshake("/ws") + wstest.Header(2, 15*miB)
	for name, c := range map[string]struct {
		listener string
		peers    int
		head     string
		body     int
	}{
		"unfinished frames":    {"frames", 50, length(60 * miB), 60*miB - 1},
		"many lesser frames":   {"frames", 3000, length(miB), miB - 1},
		"unread echoes":        {"frames", 75, length(40 * miB), 40 * miB},
		"unfinished commands":  {"redis", 50, "*2\r\n$3\r\nSET\r\n$60000000\r\n", 60_000_000 - 1},
		"unread pipelines":     {"eager", 3, strings.Repeat("GET k\r\n", 1000), 0},
		"unfinished uploads":   {"web", 190, upload, 16*miB - 1},
		"unread responses":     {"web", 100, "GET /large HTTP/1.1\r\nHost: a\r\n\r\n", 0},
		"unread results":       {"web", 750, "GET /typed HTTP/1.1\r\nHost: a\r\n\r\n", 0},
		"unread bulks":         {"redis", 100, "DUMP\r\n", 0},
		"unfinished fragments": {"web", 200, fragment, 15 * miB},
	} {
		if slow == (name == quickFlood) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(program)
			cmd.Env = append(cmd.Environ(), "GOMEMLIMIT=512MiB")
			process := testkit.RunCommand(t, cmd)
			addr, small := process.Addr(c.listener), testkit.Dial(t, process.Addr("frames"))
			var writers sync.WaitGroup
			var peers []net.Conn
			for range c.peers {
				peer, err := net.Dial("tcp", addr.String())
				testkit.Must(t, err)
				peers = append(peers, peer)
				t.Cleanup(func() { _ = peer.Close() })
				testkit.Must(t, peer.(*net.TCPConn).SetWriteBuffer(64*kiB)) // or the kernel would hold the flood
				testkit.Must(t, peer.SetDeadline(time.Now().Add(4*testkit.Patience)))
				writers.Go(func() {
					_, err := (&net.Buffers{[]byte(c.head), zeros[:c.body]}).WriteTo(peer)
					if errors.Is(err, os.ErrDeadlineExceeded) {
						t.Error("a peer was neither read nor dropped")
					}
				})
			}
			written := make(chan struct{})
			go func() { writers.Wait(); close(written) }()
			for flooding := true; flooding; {
				select {
				case <-written:
					flooding = false
				case <-time.After(10 * time.Millisecond):
				}
				testkit.Must(t, small.SetDeadline(time.Now().Add(testkit.Patience)))
				small.Send(frame("hello"))
				small.Expect(frame("hello"))
			}
			process.Log.Await(t, loop.ErrOverBudget.Error())
			if c.body == 0 { // the flood is of replies, which may be still to come
				awaitEachReply(t, peers)
			}

			status := testkit.ReadFile(t, fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]))
			testkit.Must(t, err)
			t.Logf("the peak is %d MB", peak*kiB/1e6)
			atMost(t, "the peak of resident bytes", peak*kiB, 512e6)
		})
	}
}

// awaitEachReply takes one byte from each peer, or the news that it was dropped.
func awaitEachReply(t *testing.T, peers []net.Conn) {
	for _, peer := range peers {
		if _, err := peer.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("a peer was neither answered nor dropped")
		}
	}
}
