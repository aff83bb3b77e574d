package state_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/state/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

const (
	allCloses = "Shard.Close Shard.Close Cache.Close DB.Close"
	timeout   = 5 * time.Second // of the fixture's shutdown
)

var errBroken = errors.New("password hunter2 is wrong")

type actions map[string]func(context.Context) error

// A script gives the calls their results, and notes each but a constructor's as it ends.
type script struct {
	log     *testkit.Log
	actions actions
	mu      sync.Mutex
	calls   []string
}

func newScript(t *testing.T, a actions) *script {
	t.Helper()
	return &script{log: testkit.NewLog(t), actions: a}
}

func (s *script) hook(ctx context.Context, call string) error {
	defer s.note(call)
	if action := s.actions[call]; action != nil {
		return action(ctx)
	}
	return nil
}

func (s *script) note(call string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !strings.HasPrefix(call, "New") {
		s.calls = append(s.calls, call)
	}
}

func (s *script) ended() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *script) expect(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(s.ended(), " "); got != want {
		t.Errorf("the calls are %q, want %q", got, want)
	}
}

func (s *script) config() fixture.Config {
	return fixture.Config{Addr: "127.0.0.1:0", Hook: s.hook, Lent: fixture.Pool{Hook: s.hook, Name: "Lent"}, Logger: s.log.Logger()}
}

func build(t *testing.T, config fixture.Config) *fixture.Server {
	t.Helper()
	srv, err := fixture.New(config)
	testkit.Must(t, err)
	return srv
}

func fail(context.Context) error    { return errBroken }
func explode(context.Context) error { panic("boom") }

func until(release <-chan struct{}) func(context.Context) error {
	return func(context.Context) error {
		<-release
		return nil
	}
}

func sleep(d time.Duration) func(context.Context) error {
	return func(context.Context) error {
		time.Sleep(d)
		return nil
	}
}

func mentions(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("the error is %v, want one with %q", err, text)
		}
	}
}

func TestCloseComesOnceAndLast(t *testing.T) {
	s := newScript(t, nil)
	srv := build(t, s.config())
	testkit.Must(t, srv.Start())
	c := testkit.Dial(t, srv.Addr())
	c.Send("work\n")
	c.Expect("work\n")
	s.expect(t, "work")
	for range 2 {
		testkit.Must(t, srv.Shutdown(t.Context()))
	}
	s.expect(t, "work DB.Run "+allCloses)
}

func TestCloseWaitsForSlowWorkAndSlowCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript(t, actions{"work": sleep(time.Second), "DB.Run": sleep(time.Second), "Cache.Close": sleep(2 * time.Second)})
		n := looptest.Start(t, fixture.New, s.config())
		n.Dial().Send("work\n")
		testkit.Must(t, n.Wait())
		s.expect(t, "work DB.Run "+allCloses)
	})
}

func TestCloseWithNoStart(t *testing.T) {
	s := newScript(t, nil)
	testkit.Must(t, build(t, s.config()).Shutdown(t.Context()))
	s.expect(t, allCloses)
}

func TestCloseAfterAFailedStart(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer func() { _ = taken.Close() }()
	s := newScript(t, actions{"DB.Close": fail})
	config := s.config()
	config.Addr = taken.Addr().String()
	srv := build(t, config)
	mentions(t, srv.Run(t.Context()), "address already in use", "DB.Close: password")
	mentions(t, srv.Shutdown(t.Context()), "DB.Close")
	s.expect(t, allCloses)
}

func TestCloseAfterAFailedNew(t *testing.T) {
	shards := 0
	failSecond := func(context.Context) error {
		shards++
		return map[int]error{2: errBroken}[shards]
	}
	for want, a := range map[string]actions{
		"":                                 {"NewDB": fail},
		"DB.Close":                         {"NewCache": fail},
		"Shard.Close Cache.Close DB.Close": {"NewShard": failSecond},
	} {
		s := newScript(t, a)
		if _, err := fixture.New(s.config()); !errors.Is(err, errBroken) {
			t.Errorf("New returned %v", err)
		}
		s.expect(t, want)
	}

	s := newScript(t, actions{"DB.Close": fail})
	config := s.config()
	config.AdminAddr = "unix:///nowhere"
	_, err := fixture.New(config)
	mentions(t, err, "admin")
	s.expect(t, allCloses)
	s.log.Await(t, `msg="cannot close state" server=fixture in=fixture.DB.Close`)
}

func TestCloseAfterAConstructorPanics(t *testing.T) {
	s := newScript(t, actions{"NewShard": explode})
	defer func() {
		if v := recover(); v != "boom" {
			t.Errorf("the panic is %v", v)
		}
		s.expect(t, "Cache.Close DB.Close")
	}()
	build(t, s.config())
}

func TestAFailedCloseStopsNoOther(t *testing.T) {
	s := newScript(t, actions{"Shard.Close": fail, "Cache.Close": explode})
	srv := build(t, s.config())
	testkit.Must(t, srv.Start())
	err := srv.Shutdown(t.Context())
	mentions(t, err, "Shard.Close: password", "Cache.Close: ", "boom")
	if _, panicked := errors.AsType[*loop.PanicError](err); !panicked || !errors.Is(err, errBroken) {
		t.Errorf("%v does not wrap both", err)
	}
	s.expect(t, "DB.Run "+allCloses)
	s.log.Await(t, "state_test.explode")
}

func TestCloseMayCallShutdown(t *testing.T) {
	var srv *fixture.Server
	s := newScript(t, actions{"DB.Close": func(ctx context.Context) error { return srv.Shutdown(ctx) }})
	srv = build(t, s.config())
	testkit.Must(t, srv.Shutdown(t.Context()))
}

func TestWhatHangsHoldsUpNoClose(t *testing.T) {
	for _, test := range []struct {
		hang, want string
		bound      time.Duration
	}{
		{"Shard.Close Cache.Close", "work DB.Run DB.Close", timeout + time.Second},
		{"DB.Close", "work DB.Run Shard.Close Shard.Close Cache.Close", timeout + time.Second},
		{"work DB.Run", allCloses, timeout + 4*time.Second},
		{"work DB.Run Shard.Close", "Cache.Close DB.Close", timeout + 4*time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			release, a := make(chan struct{}), actions{}
			defer close(release)
			for call := range strings.FieldsSeq(test.hang) {
				a[call] = until(release)
			}
			s := newScript(t, a)
			n := looptest.Start(t, fixture.New, s.config())
			n.Dial().Send("work\n")
			began := time.Now()
			err := n.Wait()
			if took := time.Since(began); !errors.Is(err, loop.ErrShutdownTimeout) || took > test.bound {
				t.Errorf("with %s hanging, Run returned %v after %v", test.hang, err, took)
			}
			s.expect(t, test.want)
		})
	}
}

func TestLoopStateIsClosedOnASharedLoop(t *testing.T) {
	group, err := loop.NewGroup(loop.GroupConfig{Threads: 2})
	testkit.Must(t, err)
	defer group.Shutdown(0, 0)
	onLoop := func(ctx context.Context) error {
		if err := group.Wait(ctx); !errors.Is(err, loop.ErrOnLoop) {
			return errBroken
		}
		return nil
	}
	share := func() (*script, fixture.Config) {
		s := newScript(t, actions{"Shard.Close": onLoop})
		config := s.config()
		config.WorkerGroup = group
		return s, config
	}

	s, config := share()
	srv := build(t, config)
	testkit.Must(t, srv.Start())
	c := testkit.Dial(t, srv.Addr())
	c.Send("work\n")
	c.Expect("work\n")
	testkit.Must(t, srv.Shutdown(t.Context()))
	s.expect(t, "work DB.Run "+allCloses)

	s, config = share()
	testkit.Must(t, build(t, config).Shutdown(t.Context()))
	s.expect(t, allCloses)

	s, config = share()
	config.AdminAddr = "unix:///nowhere"
	_, err = fixture.New(config)
	mentions(t, err, "admin")
	s.expect(t, allCloses)

	s = newScript(t, nil)
	config = s.config()
	config.WorkerGroup = group
	srv = build(t, config)
	testkit.Must(t, srv.Start())
	group.Shutdown(0, 0)
	testkit.Receive(t, "the stop of a server whose group has stopped", srv.Done())
	s.expect(t, "DB.Run "+allCloses)
}

func TestALoopThatComesUnstuckClosesItsConnectionsFirst_Slow(t *testing.T) {
	var srv *fixture.Server
	open := make(chan int, 2)
	s := newScript(t, actions{"Shard.Close": func(context.Context) error {
		open <- srv.WorkerGroup().Loop(0).Connections()
		return nil
	}})
	srv = build(t, s.config())
	testkit.Must(t, srv.Start())
	c := testkit.Dial(t, srv.Addr())
	c.Send("work\n")
	c.Expect("work\n")
	stuck, release := make(chan struct{}), make(chan struct{})
	testkit.Must(t, srv.WorkerGroup().Loop(0).Execute(func() { close(stuck); <-release }))
	testkit.Receive(t, "the task", stuck)
	ended, end := context.WithCancel(t.Context())
	end()
	mentions(t, srv.Shutdown(ended), "canceled")
	testkit.Receive(t, "the server's end", srv.Done())
	if n := testkit.Receive(t, "the other loop's Close", open); n != 1 {
		t.Fatalf("the stuck loop has %d connections", n)
	}

	close(release)
	if n := testkit.Receive(t, "the stuck loop's Close", open); n != 0 {
		t.Errorf("%d connections were still open at the Close of their loop's state", n)
	}
}
