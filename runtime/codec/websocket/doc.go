// Package websocket is codec: websocket, the server's side of RFC 6455. It does not
// import net/http. Compression is in package deflate.
//
// The codec begins one of a listener's upgrades:, to which an HTTP route moves its
// connection with [Upgrade]. Handlers then take and write whole [Message] values.
// The codec joins fragments, answers and sends pings, and ends every connection that
// is not aborted with a Close frame: see [CloseError].
//
// # Messages
//
// A message that came in a single frame is unmasked in place, with no allocation. Fragments
// are joined in memory that leaves with the message. One over max_message is refused at the
// header of the frame that would pass it, or as soon as it inflates past it. The first byte
// of text that is not UTF-8 closes the connection. A written message may be of any size.
//
// A peer that is dropped to free memory gets [TryAgainLater], or a reset if it has output
// that it has not read.
//
// # Pings
//
// Any input is a sign of life, and so is reading a backlog of output, in the server or in
// the kernel. No pong is due while a handler holds the input with Pause or Await, or while
// a message waits for room in max_buffered. A peer that has stopped reading is sent only
// the latest pong.
//
// # Closing
//
// After a handler returns a [CloseError], the codec discards messages until the peer's
// answer or close_timeout, and logs and counts what it discards. A peer that is still
// reading earlier output then has the listener's close_timeout for each step, as at any
// close. Conn.Close sends the same frame, but does not wait for the answer. Abort sends
// none. Writes then fail with loop.ErrClosed.
//
// OnClose's cause is the handler's own error, or else:
//
//   - For the peer's Close frame, which is echoed, a CloseError with FromPeer
//   - For a peer that hangs up without one, the same with AbnormalClosure, or the I/O error
//   - For a broken frame, bad UTF-8 or compressed data, or a message over the limit, a
//     loop.DecodeError around a CloseError
//   - For a message that the stage json or binary cannot read, a loop.DecodeError
//   - For the wrong kind of message for a stage, or a shutdown, a CloseError
//   - For pong_timeout, or an idle timeout with no OnIdle, loop.ErrIdle
//
// In a shutdown the Close frame follows what handlers write in OnShutdown, and the replies
// to all the messages that had arrived. It waits for a handler that has paused. The peer
// then has at most a second to answer.
//
// make interop tests the codec with coder/websocket, gorilla/websocket and Chromium, and
// make bench ARGS=websocket measures it beside nbio.
package websocket
