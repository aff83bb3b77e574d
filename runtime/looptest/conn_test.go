package looptest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A keeper takes each message as its connection's read_idle.
type keeper struct{}

func (keeper) OnMessage(c loop.Conn[string], d time.Duration) error {
	if d >= 0 {
		c.SetIdle(loop.ReadIdle, d)
	}
	return nil
}

func TestSetIdle(t *testing.T) {
	const traffic = -1
	for _, spec := range []time.Duration{0, time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			h := looptest.Handler(t, keeper{}, looptest.Idle(loop.ReadIdle, spec))
			h.Send(0)
			h.Advance(2 * time.Hour)
			h.Send(time.Minute)
			h.Advance(59 * time.Second)
			h.Send(traffic)
			if h.Advance(59 * time.Second); h.Closed() {
				t.Fatalf("read_idle %v: closed early", spec)
			}
			if h.Advance(time.Second); !errors.Is(h.Cause(), loop.ErrIdle) {
				t.Errorf("read_idle %v: closed with %v", spec, h.Cause())
			}
		})
	}
}

// A prober asks once whether its peer is alive, and then gives it less time.
type prober struct{ keeper }

func (prober) OnIdle(c loop.Conn[string], kind loop.Idle) error {
	c.SetIdle(kind, time.Second)
	return c.Write("ping")
}

func TestSetIdleFromOnIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := looptest.Handler(t, prober{}, looptest.Idle(loop.ReadIdle, time.Minute))
		h.Advance(time.Minute)
		h.Expect("ping")
		h.Advance(time.Second)
		h.Expect("ping")
	})
}

func TestUseOffTheLoopPanicsAndChangesNothing(t *testing.T) {
	type conn = loop.Conn[string]
	for name, use := range map[string]func(conn){
		"Write":      func(c conn) { _ = c.Write("stray") },
		"Close":      func(c conn) { c.Close(nil) },
		"Abort":      func(c conn) { c.Abort(nil) },
		"CloseWrite": func(c conn) { _ = c.CloseWrite() },
		"Finish":     conn.Finish,
		"Pause":      conn.Pause,
		"Resume":     conn.Resume,
		"SetIdle":    func(c conn) { c.SetIdle(loop.AllIdle, 1) },
		"After":      func(c conn) { c.After(1, conn.CloseWrite) },
		"Await":      func(c conn) { _ = c.Await(context.Context.Err, nil) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var stored conn
			h := looptest.Handler(t, prober{})
			h.Do(func(c conn) { stored = c })
			func() {
				defer func() {
					if got := fmt.Sprint(recover()); !strings.Contains(got, "off its loop") {
						t.Errorf("%s: recovered %s", name, got)
					}
				}()
				use(stored)
			}()
			h.Send(time.Second)
			h.Advance(time.Second)
			h.Expect("ping")
		})
	}
}

// A file that has a Test function is not shown whole in the documentation.
func TestExample(t *testing.T) {
	t.Run("server", testServer)
	t.Run("handler", testHandler)
}
