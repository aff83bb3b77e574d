// Package looptest tests a generated server, or one handler, with no sockets and
// on a fake clock.
//
// The loops and connections are the real ones, on a network in memory. A test
// runs in a [testing/synctest] bubble, and each step returns once the server has
// done all that it can, so there is nothing to wait for and nothing to poll.
//
// # A server
//
// [Start] runs a generated server, and each [Peer] is a client of it:
//
//	func TestEcho(t *testing.T) {
//		synctest.Test(t, func(t *testing.T) {
//			c := looptest.Start(t, echo.New, echo.Config{}).Dial()
//			c.Send("hel")
//			c.Expect("")
//			c.Send("lo\n")
//			c.Expect("hello\n")
//			c.CloseWrite()
//			c.ExpectEOF()
//		})
//	}
//
// [Network.Accept] and [Network.Refuse] answer the dials of a spec's clients.
//
// # One handler
//
// [Handler], [Reply], [Serve], [Stage] and [Codec] need no generated code. They take
// their message types from the handler's methods:
//
//	h := looptest.Handler(t, &Device{}, looptest.Idle(loop.ReadIdle, time.Minute))
//	h.Send(Packet{Op: Ping})
//	h.Expect(Packet{Op: Pong})
//	h.Advance(time.Minute)
//	if err := h.Cause(); !errors.Is(err, loop.ErrIdle) {
//		t.Errorf("closed with %v", err)
//	}
//
// # Borrowed memory
//
// A message's bytes are overwritten with 0xDB as soon as its method returns, or
// its Await ends, and are never used again. So are those of a pool's reply, after
// its callback. A handler that keeps them without a copy finds that there every
// time, and not only under load.
package looptest
