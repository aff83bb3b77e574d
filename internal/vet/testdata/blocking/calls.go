package blocking

import (
	"context"
	"crypto/tls"
	"database/sql"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	clock "time"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Routes struct {
	*sql.DB //loopgen:ignore
	client  http.Client
	peer    *net.TCPConn
	once    sync.Once
	mu      sync.Mutex
	group   sync.WaitGroup
	later   func()
}

func (r *Routes) Calls(c conn, _ Message) error {
	ctx := context.Background()
	clock.Sleep(1)                // want clock.Sleep blocks the loop
	<-clock.After(1)              // want <-clock.After blocks
	r.QueryRowContext(ctx, "")    // want r.QueryRowContext blocks
	tx, _ := r.DB.Begin()         // want c.Await
	defer tx.Rollback()           // want tx.Rollback
	http.Get("")                  // want http.Get
	r.client.Do(nil)              // want r.client.Do
	net.Dial("tcp", "")           // want loop.Dialer
	tls.Dial("tcp", "", nil)      // want tls.Dial
	r.peer.Read(nil)              // want r.peer.Read
	os.ReadFile("")               // want os.ReadFile
	r.group.Wait()                // want r.group.Wait
	c.Loop().Group().Wait(ctx)    // want warning: Wait blocks
	loop.InvokeAll[int](ctx, nil) // want InvokeAll
	exec.Command("true").
		Run() // want warning: Run blocks

	r.Stats()
	r.mu.Lock()
	sql.Open("", "")
	net.Dial("udp", "")
	http.NewRequest("GET", "", nil)
	http.Header{}.Get("")
	exec.Command("true").Start()
	select {
	case <-clock.After(1):
		clock.Sleep(1) // want clock.Sleep
	default:
	}
	return nil
}

func (r *Routes) Helpers(conn, Message) error {
	r.outer()
	nap := func() { clock.Sleep(1) } // want that calls a function literal
	nap()
	defer func() { clock.Sleep(1) }()    // want clock.Sleep
	r.once.Do(func() { clock.Sleep(1) }) // want that has r.once.Do call
	r.locked(func() { clock.Sleep(1) })  // want that has r.locked call
	go report(fetch())
	return nil
}

func (r *Routes) outer() { inner[int](3) }

func inner[T any](n int) {
	if n > 0 {
		inner[T](n - 1)
	}
	clock.Sleep(1) // want that calls inner
}

func (r *Routes) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func fetch() int { clock.Sleep(1); return 0 } // want that calls fetch
func report(int) { clock.Sleep(1) }

func (r *Routes) Tasks(c conn, _ Message) error {
	c.After(1, r.expire)
	go func() {
		clock.Sleep(1)
		c.Ref().Do(func(conn) { clock.Sleep(1) }) // want Do runs this on the loop
	}()
	return c.Await(
		func(context.Context) error { clock.Sleep(1); return nil },
		func(conn, error) error { clock.Sleep(1); return nil }, // want Await runs this on the loop
	)
}

func (r *Routes) expire(conn) error { clock.Sleep(1); return nil } // want After runs this on the loop

func (r *Routes) Elsewhere(c conn, _ Message) error {
	work := func(context.Context) error { return r.Ping() }
	r.later = func() { clock.Sleep(1) }
	r.group.Go(func() { clock.Sleep(1) })
	clock.AfterFunc(1, func() { clock.Sleep(1) })
	spawn(func() { clock.Sleep(1) })
	offload(c, func() { clock.Sleep(1) })
	changes := func() { clock.Sleep(1) }
	changes = func() {}
	changes()
	return c.Await(work, nil)
}

func spawn(f func()) { go f() }

func offload(c conn, f func()) { c.Await(func(context.Context) error { f(); return nil }, nil) }

func (r *Routes) Silenced(conn, Message) error {
	clock.Sleep(1) //loopgen:ignore
	clock.Sleep(1) // loopgen:ignore with a reason
	clock.Sleep(1) // want clock.Sleep
	excused()      //loopgen:ignore
	return nil
}

func excused() { clock.Sleep(1) }

func (r *Routes) Blocking(ctx context.Context, _ Message) error { return r.PingContext(ctx) }
