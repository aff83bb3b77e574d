//go:build interop

package shard

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

// The two servers.
const (
	steady = iota
	victim
)

// keyOn returns a key that begins with prefix, and belongs to that server.
func keyOn(server uint32, prefix string) string {
	for i := 0; ; i++ {
		if key := fmt.Sprint(prefix, ":", i); crc32.ChecksumIEEE([]byte(key))%2 == server {
			return key
		}
	}
}

// A counter is a key that only one client increments.
type counter struct {
	key    string
	value  int64 // in the last reply
	failed int64 // the INCRs since, each of which may have been applied once
}

// A client pipelines INCRs of its counters, with a PING of a new number after each round.
type client struct {
	conn     net.Conn
	in       *bufio.Reader
	counters []*counter
	serial   int
}

// A tally counts the replies about the victim's keys.
type tally struct{ answered, timedOut, lost atomic.Int64 }

const rounds = 16 // in a batch, which is within the proxy's in_flight

func (c *client) batch(tally *tally) error {
	var out []byte
	for i := range rounds {
		for _, k := range c.counters {
			out = fmt.Appendf(out, "*2\r\n$4\r\nINCR\r\n$%d\r\n%s\r\n", len(k.key), k.key)
		}
		out = fmt.Appendf(out, "PING %09d\r\n", c.serial+i)
	}
	if err := c.conn.SetDeadline(time.Now().Add(testkit.Patience)); err != nil {
		return err
	}
	if _, err := c.conn.Write(out); err != nil {
		return err
	}
	for range rounds {
		for server, k := range c.counters {
			if err := c.increment(server, k, tally); err != nil {
				return fmt.Errorf("INCR %s: %w", k.key, err)
			}
		}
		want := fmt.Sprintf("$9\r\n%09d\r\n", c.serial)
		got := make([]byte, len(want))
		if _, err := io.ReadFull(c.in, got); err != nil || string(got) != want {
			return errors.Join(err, fmt.Errorf("PING got %q, want %q", got, want))
		}
		c.serial++
	}
	return nil
}

// increment checks the reply to an INCR.
func (c *client) increment(server int, k *counter, tally *tally) error {
	line, err := c.in.ReadString('\n')
	switch {
	case err != nil:
		return err
	case server == victim && strings.HasPrefix(line, "-ERR ") && strings.Contains(line, "within 2s"):
		tally.timedOut.Add(1)
		k.failed++
		return nil
	case server == victim && (strings.Contains(line, ": cannot connect") || strings.HasPrefix(line, "-LOADING ")):
		tally.lost.Add(1) // and certainly not applied
		return nil
	case server == victim && strings.HasPrefix(line, "-ERR "):
		tally.lost.Add(1)
		k.failed++
		return nil
	}
	var n int64
	if _, err := fmt.Sscanf(line, ":%d\r\n", &n); err != nil {
		return fmt.Errorf("got %q", line)
	}
	// One that has timed out may be applied late, so failures are not forgotten until they show.
	unseen := n - k.value - 1
	if unseen < 0 || unseen > k.failed {
		return fmt.Errorf("got %d after %d, with %d that may have been applied", n, k.value, k.failed)
	}
	k.value, k.failed = n, k.failed-unseen
	if server == victim {
		tally.answered.Add(1)
	}
	return nil
}

func TestAServerStopsDiesAndReturnsUnderLoad(t *testing.T) {
	addrs := [...]*net.TCPAddr{rig.FreeAddr(t), nil}
	rig.Redis(t, addrs[steady])
	addrs[victim] = rig.FreeAddr(t)
	// Redis writes this file before it replies, so a kill loses no INCR that was answered.
	journal := []string{"--dir", t.TempDir(), "--appendonly", "yes", "--appendfsync", "no"}
	server := rig.Redis(t, addrs[victim], journal...)
	proxy := rig.Example(t, "shard", "-threads", "2", "-upstream", fmt.Sprint(addrs[steady], ",", addrs[victim]))

	// Counters begin far apart, so no reply could pass for another's.
	var clients []*client
	for i := range 12 {
		conn := testkit.Dial(t, proxy.Addr("shard"))
		c := &client{conn: conn.Conn, in: bufio.NewReader(conn.Conn)}
		for server := range uint32(1 + min(i%3, 1)) { // a third use only the steady one
			k := &counter{key: keyOn(server, fmt.Sprint("counter", i)), value: int64(2*i+int(server)) << 40}
			conn.Send(fmt.Sprintf("SET %s %d\r\n", k.key, k.value))
			conn.Expect("+OK\r\n")
			c.counters = append(c.counters, k)
		}
		clients = append(clients, c)
	}

	var tally tally
	var steadyBatches atomic.Int64
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer running.Wait()
	defer stop()
	for _, c := range clients {
		running.Go(func() {
			for ctx.Err() == nil {
				if err := c.batch(&tally); err != nil {
					t.Error(err)
					stop()
				}
				if len(c.counters) == 1 {
					steadyBatches.Add(1)
				}
				time.Sleep(time.Millisecond) // which bounds the journal
			}
		})
	}
	await := func(what string, count *atomic.Int64, more int64) {
		t.Helper()
		want := count.Load() + more
		testkit.Eventually(t, what, func() bool { return count.Load() >= want || ctx.Err() != nil })
		if ctx.Err() != nil {
			t.Fatalf("while waiting for %s", what)
		}
	}
	signal := func(s os.Signal) { testkit.Must(t, server.Process.Signal(s)) }

	await("service", &tally.answered, 2000)
	signal(syscall.SIGSTOP)
	await("timeouts", &tally.timedOut, 8*rounds)
	await("the other server's service", &steadyBatches, 20)
	signal(syscall.SIGCONT)
	await("service after the stop", &tally.answered, 2000)

	signal(syscall.SIGKILL)
	server.ExitCode()
	await("failures", &tally.lost, 8*rounds)
	await("the other server's service", &steadyBatches, 20)
	rig.Redis(t, addrs[victim], journal...)
	await("service after the restart", &tally.answered, 2000)
	stop()
	running.Wait()

	for _, c := range clients {
		for server, k := range c.counters {
			direct := testkit.Dial(t, addrs[server])
			direct.Send("INCRBY " + k.key + " 0\r\n")
			n, err := strconv.ParseInt(strings.Trim(direct.Line(), ":\r"), 10, 64)
			if err != nil || n < k.value || n > k.value+k.failed {
				t.Errorf("%s ends at %d, %v; its last reply was %d, with %d failures unaccounted for", k.key, n, err, k.value, k.failed)
			}
		}
		testkit.Must(t, c.conn.(*net.TCPConn).CloseWrite())
		if rest, err := io.ReadAll(c.in); err != nil || len(rest) > 0 {
			t.Errorf("after the last reply came %.100q, %v", rest, err)
		}
	}
	t.Logf("the victim's keys: %d answered, %d timed out, %d lost", tally.answered.Load(), tally.timedOut.Load(), tally.lost.Load())
	testkit.Must(t, proxy.Process.Signal(syscall.SIGTERM))
	if code := proxy.ExitCode(); code != 0 {
		t.Errorf("the proxy's exit code is %d", code)
	}
}

func TestClientsWorkThroughIt(t *testing.T) {
	one := rig.FreeAddr(t)
	rig.Redis(t, one)
	two := rig.FreeAddr(t)
	rig.Redis(t, two)
	addr := rig.Example(t, "shard", "-upstream", fmt.Sprint(one, ",", two)).Addr("shard")

	got := rig.Output(t, "SET a 1\nINCRBY a 2\nSET d 1\nDEL a d\nDEL a\n", "redis-cli", "-u", "redis://"+addr.String())
	if want := "OK\n3\nOK\nERR the keys are on different servers; send a command for each\n\n1\n"; got != want {
		t.Errorf("redis-cli printed %q", got)
	}

	c := redis.NewClient(&redis.Options{Addr: addr.String()}) // which tries HELLO 3 first
	defer func() { testkit.Must(t, c.Close()) }()
	testkit.Must(t, c.HSet(t.Context(), "h", "k", "v").Err())
	if fields, err := c.HGetAll(t.Context(), "h").Result(); err != nil || fields["k"] != "v" {
		t.Errorf("go-redis got %v, %v", fields, err)
	}
}

// A command with a key that the proxy does not look at would run on the wrong server.
func TestRoutesAgreeWithRedisAboutKeys(t *testing.T) {
	addr := rig.FreeAddr(t)
	rig.Redis(t, addr)
	c := redis.NewClient(&redis.Options{Addr: addr.String()})
	defer func() { testkit.Must(t, c.Close()) }()
	commands, err := c.Command(t.Context()).Result()
	testkit.Must(t, err)

	spec := testkit.ReadFile(t, "../../../examples/shard/loopgen.yaml")
	routes := regexp.MustCompile(`\[(.*)\]: (\w+)`).FindAllStringSubmatch(string(spec), -1)
	if len(routes) == 0 {
		t.Fatal("found no routes")
	}
	for _, route := range routes {
		last := map[string]int8{"OneKey": 1, "ManyKeys": -1}[route[2]]
		for name := range strings.SplitSeq(strings.ToLower(route[1]), ", ") {
			info := commands[name]
			if info == nil || info.FirstKeyPos != 1 || info.LastKeyPos != last || info.StepCount != 1 ||
				slices.Contains(info.Flags, "movablekeys") || slices.Contains(info.Flags, "blocking") {
				t.Errorf("%s goes to %s, but is %+v", name, route[2], info)
			}
		}
	}
}
