//go:build linux || darwin || freebsd

package poll_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

const both = poll.Readable | poll.Writable

type subject struct {
	name   string
	open   func(locked bool) (poll.Poller, error)
	locked bool
}

// each runs test on every poller that this system has.
func each(t *testing.T, test func(*testing.T, poll.Poller)) {
	for _, s := range subjects {
		t.Run(s.name, func(t *testing.T) {
			if s.locked {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
			}
			p, err := s.open(s.locked)
			check(t, err)
			t.Cleanup(p.Close)
			test(t, p)
		})
	}
}

func TestReadableUntilRead(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := tcpPair(t)
		check(t, p.Add(ours.fd, math.MaxInt32, poll.Readable))
		expectQuiet(t, p)
		peer.send("x")
		for range 3 {
			expect(t, p, math.MaxInt32, poll.Readable)
		}
		ours.drain()
		expectQuiet(t, p)
	})
}

func TestWritableWhileThereIsRoom(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := unixPair(t)
		check(t, p.Add(ours.fd, 0, poll.Writable))
		expect(t, p, 0, poll.Writable)
		expect(t, p, 0, poll.Writable)
		ours.fill()
		expectQuiet(t, p)
		peer.drain()
		expect(t, p, 0, poll.Writable)
	})
}

func TestModifyReplacesInterestAndToken(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := unixPair(t)
		peer.send("x")
		check(t, p.Add(ours.fd, 0, 0))
		random := rand.New(rand.NewPCG(1, 2))
		for token := range int32(500) {
			var interest poll.Ready
			for range 1 + random.IntN(3) {
				interest = poll.Ready(random.IntN(4))
				check(t, p.Modify(ours.fd, token, interest))
			}
			for range 2 {
				if interest != 0 {
					expect(t, p, token, interest) // one event, even for both
				} else if events, err := p.Wait(0); len(events) > 0 || err != nil {
					t.Fatalf("watched for nothing, got %v, %v", events, err)
				}
			}
		}
	})
}

func TestFINIsReadableAndNoFailure(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := tcpPair(t)
		check(t, p.Add(ours.fd, 1, poll.Readable))
		peer.send("last")
		peer.sendFIN()
		awaitEvent(t, p, 1, poll.Readable|poll.Hangup)
		if got := ours.drain(); got != "last" {
			t.Fatalf("read %q", got)
		}
		expect(t, p, 1, poll.Readable|poll.Hangup)
		expect(t, p, 1, poll.Readable|poll.Hangup)
	})
}

// eachStream runs test on every poller, with a TCP connection and with a Unix one.
func eachStream(t *testing.T, test func(t *testing.T, p poll.Poller, ours, peer *socket)) {
	for name, pair := range map[string]func(*testing.T) (ours, peer *socket){"tcp": tcpPair, "unix": unixPair} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, p poll.Poller) {
				ours, peer := pair(t)
				test(t, p, ours, peer)
			})
		})
	}
}

func TestHangupIsSeenBehindUnreadInput(t *testing.T) {
	eachStream(t, func(t *testing.T, p poll.Poller, ours, peer *socket) {
		check(t, p.Add(ours.fd, 1, poll.Readable))
		peer.send("un")
		expect(t, p, 1, poll.Readable)
		check(t, p.Modify(ours.fd, 1, poll.Hangup))
		expectQuiet(t, p)
		peer.send("read")
		expectQuiet(t, p)
		peer.sendFIN()
		for range 3 {
			expect(t, p, 1, poll.Hangup)
		}
		check(t, p.Modify(ours.fd, 1, 0))
		expectQuiet(t, p)
		if got := ours.drain(); got != "unread" {
			t.Fatalf("read %q", got)
		}
	})
}

func TestEarlierHangupIsReportedWheneverItIsWatched(t *testing.T) {
	eachStream(t, func(t *testing.T, p poll.Poller, ours, peer *socket) {
		check(t, p.Add(ours.fd, 0, poll.Hangup))
		peer.send("unread")
		peer.sendFIN()
		expect(t, p, 0, poll.Hangup)
		random := rand.New(rand.NewPCG(3, 4))
		for token := range int32(500) {
			interest := poll.Ready(random.Uint32()) & (both | poll.Hangup)
			check(t, p.Modify(ours.fd, token, interest))
			for range 1 + random.IntN(2) {
				if interest != 0 {
					expect(t, p, token, implied(interest))
				} else if events, err := p.Wait(0); len(events) > 0 || err != nil {
					t.Fatalf("watched for nothing, got %v, %v", events, err)
				}
			}
		}
	})
}

func TestCloseIsAHangup(t *testing.T) {
	eachStream(t, func(t *testing.T, p poll.Poller, ours, peer *socket) {
		check(t, p.Add(ours.fd, 1, poll.Hangup))
		peer.send("unread")
		peer.close()
		if got := next(t, p)[0].Ready; got&^poll.Failed != poll.Hangup { // Linux adds Failed on a Unix socket
			t.Fatalf("got %d", got)
		}
	})
}

func TestOwnFINIsNoHangup(t *testing.T) {
	eachStream(t, func(t *testing.T, p poll.Poller, ours, _ *socket) {
		check(t, p.Add(ours.fd, 1, poll.Hangup|poll.Writable))
		ours.sendFIN()
		for _, e := range next(t, p) {
			if e.Ready&poll.Hangup != 0 {
				t.Fatalf("got %v", e)
			}
		}
	})
}

// implied adds what is watched for without being asked.
func implied(interest poll.Ready) poll.Ready {
	if interest&poll.Readable != 0 {
		return interest | poll.Hangup
	}
	return interest
}

func TestResetFailsWhateverIsWatched(t *testing.T) {
	for name, interest := range map[string]poll.Ready{"nothing": 0, "read": poll.Readable, "write": poll.Writable, "both": both, "hangup": poll.Hangup} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, p poll.Poller) {
				ours, peer := tcpPair(t)
				check(t, p.Add(ours.fd, 1, interest))
				_, err := p.Wait(0)
				check(t, err)
				peer.reset()
				ours.await(unix.POLLIN)
				expect(t, p, 1, implied(interest)|poll.Failed)
				if errno := ours.takeError(); errno != unix.ECONNRESET {
					t.Fatalf("the socket's error is %d, want ECONNRESET", errno)
				}
			})
		})
	}
}

func TestWatchedForNothingWakesOnlyForAReset(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := tcpPair(t)
		check(t, p.Add(ours.fd, 1, poll.Readable))
		peer.send("unread")
		expect(t, p, 1, poll.Readable)
		check(t, p.Modify(ours.fd, 1, 0))
		expectQuiet(t, p)
		peer.sendFIN()
		expectQuiet(t, p)
		peer.reset()
		expect(t, p, 1, poll.Failed)
		expectQuiet(t, p)
	})
}

// The loop rebuilds a poller that returns for nothing too often in a row.
func TestTrickleOfUnwantedInputDoesNotEndTheWait(t *testing.T) {
	t.Run("nothing", func(t *testing.T) { testTrickle(t, 0) })
	t.Run("hangup", func(t *testing.T) { testTrickle(t, poll.Hangup) })
}

func testTrickle(t *testing.T, interest poll.Ready) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := tcpPair(t)
		check(t, unix.SetsockoptInt(peer.fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1))
		check(t, p.Add(ours.fd, 1, interest))
		var sender sync.WaitGroup
		var done atomic.Bool
		defer sender.Wait()
		sender.Go(func() {
			tick := time.Tick(200 * time.Microsecond)
			for range 8 * maxEarly {
				<-tick
				_, _ = unix.Write(peer.fd, []byte("x"))
			}
			done.Store(true)
			p.Wake()
		})
		for calls := 0; !done.Load(); calls++ {
			if events, err := p.Wait(poll.Forever); len(events) > 0 || err != nil || calls > maxEarly {
				t.Fatalf("call %d returned %v, %v", calls, events, err)
			}
		}
	})
}

func TestHangUpIsReportedAtMostOnce(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := unixPair(t)
		check(t, p.Add(ours.fd, 1, 0))
		peer.close()
		if events := listenOut(t, p); len(events) > 1 {
			t.Fatalf("got events %v", events)
		}
	})
}

func TestListenerCanBePaused(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		listener := listen(t)
		check(t, p.Add(listener.fd, 1, poll.Readable))
		listener.dial(unix.SOCK_STREAM)
		expect(t, p, 1, poll.Readable)
		check(t, p.Modify(listener.fd, 1, 0))
		listener.dial(unix.SOCK_STREAM)
		expectQuiet(t, p)
		check(t, p.Modify(listener.fd, 1, poll.Readable))
		expect(t, p, 1, poll.Readable)
		expect(t, p, 1, poll.Readable)
	})
}

func TestEmptyDatagramIsReadable(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours := bound(t, unix.SOCK_DGRAM)
		check(t, p.Add(ours.fd, 1, poll.Readable))
		check(t, unix.Send(ours.dial(unix.SOCK_DGRAM).fd, nil, 0))
		expect(t, p, 1, poll.Readable)
	})
}

func TestReusedNumberStartsAfresh(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := unixPair(t)
		peer.send("x")
		check(t, p.Add(ours.fd, 1, poll.Readable))
		expect(t, p, 1, poll.Readable)
		check(t, p.Modify(ours.fd, 1, both)) // which no Wait has seen

		for _, waitBetween := range []bool{false, true} {
			successor, peer := unixPair(t)
			peer.send("x")
			p.Forget(ours.fd)
			ours.become(successor)
			successor.close()
			if waitBetween {
				expectQuiet(t, p)
			}
			check(t, p.Add(ours.fd, 2, poll.Readable))
			expect(t, p, 2, poll.Readable)
		}
	})
}

func TestMisuseIsAnError(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, _ := unixPair(t)
		got := []error{p.Add(-1, 1, both), p.Modify(ours.fd, 1, both), p.Add(ours.fd, 1, both), p.Add(ours.fd, 1, both)}
		if want := []error{unix.EBADF, unix.ENOENT, nil, unix.EEXIST}; !slices.EqualFunc(got, want, errors.Is) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestMoreThanOneWaitHoldsAllGetATurn(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		const count = 3000
		for token := int32(0); token < count; token += 2 {
			a, b := unixPair(t)
			a.send("x")
			b.send("x")
			check(t, errors.Join(p.Add(a.fd, token, both), p.Add(b.fd, token+1, both)))
		}
		seen := map[int32]poll.Ready{}
		for range 30 {
			for _, e := range next(t, p) {
				seen[e.Token] |= e.Ready
			}
		}
		for token := range int32(count) {
			if seen[token] != both {
				t.Fatalf("token %d was reported as %d", token, seen[token])
			}
		}
	})
}

func TestNoWakeIsLost(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		const posters, posts = 4, 500
		var posted atomic.Int32
		var group sync.WaitGroup
		taken := make(chan struct{}, posters*posts)
		defer group.Wait()
		defer close(taken)
		for range posters {
			group.Go(func() {
				for range posts {
					posted.Add(1)
					p.Wake()
					<-taken
				}
			})
		}
		for n := int32(0); n < posters*posts; {
			start := time.Now()
			if _, err := p.Wait(patience); err != nil || time.Since(start) >= patience {
				t.Fatalf("slept through a Wake after %d; error %v", n, err)
			}
			for ; n < posted.Load(); n++ {
				taken <- struct{}{}
			}
		}
		expectQuiet(t, p)
	})
}

// The Wake sweeps over the first microseconds of a Wait that follows a long turn,
// in which a poller prepares to sleep.
func TestWakeAsAWaitBeginsIsNotLost(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		const rounds = 600
		var begun, woken atomic.Int32
		var group sync.WaitGroup
		defer group.Wait()
		defer begun.Store(rounds)
		group.Go(func() {
			for round := range int32(rounds) {
				for begun.Load() <= round {
					runtime.Gosched()
				}
				spin(time.Duration(round%2*20_000 + round%100*30)) // every other one finds it asleep
				woken.Add(1)
				p.Wake()
			}
		})
		for round := range int32(rounds) {
			spin(120 * time.Microsecond)
			for begun.Add(1); woken.Load() <= round; {
				start := time.Now()
				if _, err := p.Wait(patience); err != nil || time.Since(start) >= patience {
					t.Fatalf("slept through Wake %d; error %v", round, err)
				}
			}
		}
	})
}

func TestWakeEndsTheNextWaitHoweverLong(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		for _, timeout := range []time.Duration{poll.Forever, time.Hour, math.MaxInt64, poll.Forever} {
			p.Wake()
			if events, err := p.Wait(timeout); len(events) > 0 || err != nil {
				t.Fatalf("Wait(%v) returned %v, %v", timeout, events, err)
			}
		}
		expectQuiet(t, p) // a short timeout after long ones
	})
}

func TestWaitDoesNotAllocate(t *testing.T) {
	each(t, func(t *testing.T, p poll.Poller) {
		ours, peer := unixPair(t)
		peer.send("x")
		check(t, p.Add(ours.fd, 1, poll.Readable))
		wait := func(timeout time.Duration) {
			_, err := p.Wait(timeout)
			check(t, err)
		}
		measure := func(name string, turn func()) {
			if n := testing.AllocsPerRun(50, turn); n > 0 {
				t.Errorf("%s: %v allocations", name, n)
			}
		}
		measure("ready", func() { wait(0); wait(time.Hour); wait(poll.Forever) })
		measure("yielding", func() { outstay(); wait(0) }) // AllocsPerRun leaves it no spare P
		ours.drain()
		measure("woken", func() { p.Wake(); wait(poll.Forever) })
		measure("timed out", func() { wait(time.Microsecond); wait(time.Microsecond) })
	})
}

// outstay keeps the P for longer than a loop may.
func outstay() { spin(1100 * time.Microsecond) }

func spin(d time.Duration) {
	for start := time.Now(); time.Since(start) < d; {
	}
}

func TestBusyLoopLetsOtherGoroutinesRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	each(t, func(t *testing.T, p poll.Poller) {
		ours, _ := unixPair(t)
		check(t, p.Add(ours.fd, 1, poll.Writable))
		const rounds = 40
		prompt := 0
		for range rounds {
			poll.EndBackOff(p) // the kernel can stretch one yield to a time slice
			outstay()
			var ran atomic.Bool
			go ran.Store(true)
			expect(t, p, 1, poll.Writable)
			if ran.Load() {
				prompt++
			}
		}
		if prompt < rounds/2 { // the scheduler may pick the loop again now and then
			t.Fatalf("a waiting goroutine ran in %d of %d turns", prompt, rounds)
		}
	})
}

func TestDescriptorsAreNeitherInheritedNorLeaked(t *testing.T) {
	flagsByFD := func() map[int]int {
		open := map[int]int{}
		for fd := range 256 {
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil {
				open[fd] = flags
			}
		}
		return open
	}
	for _, s := range subjects {
		before := flagsByFD()
		p, err := s.open(s.locked)
		check(t, err)
		during := flagsByFD()
		p.Close()
		for fd, flags := range during {
			if _, old := before[fd]; !old && flags&unix.FD_CLOEXEC == 0 {
				t.Errorf("%s: descriptor %d survives exec", s.name, fd)
			}
		}
		if after := flagsByFD(); len(during) == len(before) || len(after) != len(before) {
			t.Errorf("%s: %d descriptors, then %d, and %d after Close", s.name, len(before), len(during), len(after))
		}
	}
}
