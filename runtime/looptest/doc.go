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
//
// In a single handler's messages, the borrowed bytes are the byte slices in structs, arrays
// and slices, exported or not, and behind the message itself if it is a pointer. Other
// pointers, maps and interfaces are shared with the test.
//
// # The network
//
// The address of a server's dial is the text that was given to Dial; no name is looked up.
// UDP dials, and dials to the server's own listeners, connect at once; after Refuse, a UDP
// dial's writes draw ECONNREFUSED. DialTo reaches a wildcard listener at any IP.
//
// For TLS, wrap a peer's Conn in tls.Client; for STARTTLS, do so after the last plain
// answer. The clock starts in the year 2000, and certificates must be valid then.
//
// Socket options other than linger: 0 and reuse_port have no effect, and nor have select:
// spin and os_thread. Each direction of a connection holds 64 MiB unread. Past that the
// server's output waits as for a stalled peer, and Send fails the test.
package looptest
