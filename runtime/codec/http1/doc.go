// Package http1 is codec: http1, the server's side of HTTP/1.1 and 1.0, to RFC
// 9112. It does not import net/http, but makes the same choices where the RFC
// leaves one.
//
// A handler takes a [Request] and writes a [Response], at once or later. The next
// request waits for that, so pipelined ones are answered in order. The keys of
// routes: are the patterns of net/http.ServeMux.
//
// A handler's error is answered with a status: see [Error].
//
// # Late answers
//
// The Conn and the Ref that a stage or a route is given are for that request alone. A write
// through them after its response returns loop.ErrAnswered, and is logged. They are still
// equal to those of OnOpen and OnClose, which answer whichever request is waiting.
//
// A stage or a timer can answer or fail a request in its route's place. The route's context
// then ends, its own answer reaches nobody, and the connection goes on. A timer belongs to
// the request in which it was set, or last Reset. If it fails after that one's response,
// the error is logged, and the connection closes once no request is waiting.
//
// A route's timeout is the deadline of every context of the request. A route whose stage is
// still awaiting by then never runs. In a handler without patterns, a blocking method that
// returns only an error is answered with 204.
//
// # Stages in a group
//
// A stage under use: is built for every connection, and gets OnOpen and the other events on
// each. Only its messages, writes and errors depend on the route. Its OnWrite sees every
// response to those routes, and cannot change their type. A route takes the stage's result,
// or any type that it embeds. If the message that reaches a route off the loop has a
// Context method, that is called on the loop to add to the route's context.
//
// A group with no default: uses the nearest outer one, behind the group's guards and then
// its own. A default on the loop cannot be behind middleware, so there the 404 stands.
//
// # Bodies
//
// A pending body (see [Request.BodyPending]) is not read, and no 100 Continue is sent,
// until the stages have let the request pass, even if they await. The last handler has
// the whole body, unless it is a net/http route, and so does a stage whose result no
// longer holds the request.
//
// A pending body that nobody reads is skipped if its length is known and up to 256 KiB.
// Otherwise, or if the client is still waiting for 100 Continue, the connection closes.
// It first discards input for a second, so that no reset destroys the response.
//
// A chunk's size line may be 4 KiB, and chunk extensions may outweigh their data by 16 KiB;
// more is a 400. The time that a route takes, or that an upload waits for room in
// max_buffered, does not count against the client's timeouts. An upload that is dropped to
// free memory gets a 503, and its connection closes. A response that there is no room for
// fails Write with loop.ErrOverBudget.
//
// # Closing
//
// A streamed response to HTTP/1.0 is ended by a close, so one that fails ends in a reset.
// The idle timeout also resets a peer that has closed its side and is sent nothing. In a
// shutdown the last response closes the connection, and after drain_delay an idle one
// closes within 100 ms.
//
// # Differences from net/http
//
// These are refused with 400, because a proxy could read them differently:
//
//   - Transfer-Encoding with Content-Length, or on HTTP/1.0
//   - A bare LF in a chunked body's framing
//   - A line with only spaces, or folding of Host, Connection, Content-Length,
//     Transfer-Encoding, Expect or Trailer
//   - A target with userinfo, or an absolute one with no host
//   - A last transfer coding other than chunked, for which net/http sends 501
//
// The other differences are:
//
//   - The header, the body and the waits all have limits by default: see Codec.
//   - No content type is sniffed, except by a net/http route.
//   - A panic is answered with 500 before the close.
//   - An unread chunked body closes the connection, where net/http skips up to 256 KiB.
//   - A redirect keeps the escapes of its path.
//   - In a query or a urlencoded form, a semicolon and a stray % are text, where net/http
//     drops the parameter.
//   - A cookie's value is kept if it has quotes, backslashes or bytes outside ASCII.
//   - An uploaded file's name loses directories that are written with a backslash too.
//   - A catch-all takes nothing under the prefix of a guarded group.
//   - A pattern such as /a//b is an error.
package http1
