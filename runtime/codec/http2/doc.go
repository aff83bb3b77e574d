// Package http2 is codec: http, which serves HTTP/2, to RFC 9113, beside HTTP/1. With TLS the
// version is chosen by ALPN, and otherwise by the client's first bytes.
//
// The messages are those of package http1 in both versions. To its handlers each stream is a
// connection of its own, with one request: it has its own handler values, OnOpen and
// OnClose. Only state of connection scope is shared by the streams.
//
// # Streams
//
//   - A stream has its own timers, Pause, Await, watermarks and idle times. A connection
//     that sends nothing gets no handlers, and so no OnOpen.
//   - Close, CloseWrite, Finish, a panic or an error in mid-response resets the stream with
//     INTERNAL_ERROR.
//   - When the client resets a stream or leaves, OnClose gets a cause that wraps
//     context.Canceled.
//   - After its response a stream closes as with Finish: it waits for an Await, and its
//     timers and Refs then end. A streamed response to HEAD ends with its head, and so does
//     the request's context.
//   - read_idle and write_idle apply to each stream, which is reset with CANCEL if nothing
//     has OnIdle. They apply to the connection while it has no stream.
//   - Request.Proto is HTTP/2.0, names are in lower case, :authority is the Host, and
//     cookies come as one field. A body with no length is pending unless all of it arrived
//     with its head.
//
// # Flow control
//
// A client may send 128 KiB of a body before anything reads it. The window then grows to 1
// MiB while the body is being read and max_buffered is less than half used. So a stream
// that is paused or slow stops only its own upload.
//
// A window cannot be taken back, so all the streams' growth together is at most an eighth
// of max_buffered, and windows shrink to 16 KiB while memory is short. Uploads then wait
// their turn, as in HTTP/1. Only the first 128 KiB of each cannot wait: allow about 1 MiB
// of max_buffered for each large upload that may begin at once.
//
// Output that the client has no window for waits in its stream, which becomes unwritable at
// the high watermark. Streams with output take turns, 16 KiB at a time. Each stream counts
// against max_buffered by itself, and is dropped by itself. One whose client takes nothing
// for idle_timeout is reset, but not while it only waits its turn.
//
// When a response ends before its request, the rest of the body is dropped. The server
// resets the stream with NO_ERROR 200 ms later, unless the client has ended it by then,
// because curl 7.88 drops a response that arrives together with the reset. A gRPC call is
// reset at once.
//
// # Shutdown
//
// The server sends GOAWAY and a ping. It serves the requests that arrive until the client
// has answered the ping, or for a second, and tells the client to send any later ones
// elsewhere. The connection closes when its streams have ended, each of which gets
// OnShutdown. A connection that has had no stream for idle_timeout closes in the same way.
//
// # Limits
//
// max_header counts 32 bytes more for each field. A head that takes longer than
// header_timeout ends its connection, since nothing else can be sent meanwhile. Past any of
// these, the connection closes with ENHANCE_YOUR_CALM:
//
//   - A list of fields as it is sent, with its CONTINUATION frames: twice max_header and 64
//     KiB more, and one frame for each KiB of that
//   - Streams that the client resets, or that are reset for its mistakes: 10,000, and then
//     2,000 a second
//   - Pings, settings, and frames that are empty or change nothing: 1,000 of each, and then
//     100 a second
//   - Answers to such frames that the client leaves unread: 10,000
//
// Each frame of a response adds one to the allowances for resets, pings, settings and empty
// frames, so a busy client does not reach them. A stream that was reset counts against
// max_streams until its work has returned, and new streams wait for that. So resetting
// streams never gets a client more work done at once.
//
// # Conformance
//
// make interop runs h2spec 2.2.1, curl, h2load, nghttp and Chromium against a generated
// server. h2spec's 145 cases and the strict one all pass with TLS. Without, one does not:
// an invalid preface gets HTTP/1's 400 before the close.
package http2
