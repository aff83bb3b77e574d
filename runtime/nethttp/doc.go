// Package nethttp runs the routes that are plain net/http handlers, each on a
// goroutine of its own, with the bodies streamed both ways. It also runs the routes that
// have middleware. Only generated code imports it.
//
// It sees a request only through package exchange, and so works with any version of
// HTTP. Hijack switches the connection to a pipeline of this package.
//
// # Routes
//
// The request and the writer behave as in net/http: content sniffing, Flush, Hijack, 1xx
// responses, trailers, and the deadlines of http.ResponseController. The tests run the same
// handlers, http.FileServer and httputil.ReverseProxy under both servers and compare what a
// client sees.
//
//   - The request's body is read as the handler reads it, with under 200 KiB buffered. The
//     first Read sends 100 Continue, unless the handler has. The max_body of the route or
//     its group limits it as http.MaxBytesReader does.
//   - The response gets a Content-Length if it is up to 4 KiB and not flushed. Otherwise it
//     is streamed, and Write blocks above the high watermark. It fails once the client is
//     gone.
//   - The context ends when the client closes or resets, the connection is aborted, the
//     route's timeout passes, or the handler returns. If a stage or a timer answers in the
//     route's place, it ends too, and the route's writes fail.
//   - The codec's body_timeout and idle_timeout fail a Read or Write that the client holds
//     up, whatever the handler's own deadlines. Raise body_timeout for a body that trickles
//     by design.
//   - The connection's next request and OnClose wait for the route to return, even if the
//     response has gone. State of loop scope is not for the route.
//
// # Files
//
// http.ServeFile, http.ServeContent, http.FileServer with an http.Dir, and io.Copy or
// io.CopyN from an *os.File use sendfile for more than 32 KiB of a regular file, with a
// Content-Length or in chunks. The route's goroutine waits for the disk, 4 MiB at a time,
// so that the loop does not. The bytes do not count against max_buffered.
//
// A file is copied instead in HTTP/2, under TLS, if a stage has an OnWrite, in a response
// of several ranges, and if it is wrapped in another type, as by http.FS. If it shrinks
// within the 4 MiB that are being sent, the connection is reset.
//
// # Hijack
//
// It works with and without TLS. In HTTP/2 it returns http.ErrNotSupported.
//
//   - The net.Conn has deadlines and CloseWrite, and may outlive the handler. It is not a
//     *net.TCPConn or a *tls.Conn, since the socket stays on its loop.
//   - Input begins with what is unread of the request's body, and whatever had arrived
//     behind that. Reading stops once 32 KiB wait for Read.
//   - Write blocks above the high watermark, which does not hold up Read. Close returns at
//     once, and what was written has close_timeout to leave.
//   - The connection gives up its place in blocking.net_http. It counts against
//     max_connections and max_buffered, and in the metrics of connections and bytes.
//   - The request is logged and counted at Hijack, with the status that was written, or
//     else 101. The handlers get OnClose with loop.ErrSwitched once the route has returned.
//   - The context ends when the handler returns, or the connection is reset or aborted. A
//     FIN does not end it.
//   - A panic of the handler is logged, and closes the connection.
//   - In a shutdown, writes still work after Read has failed. The server waits for Close
//     and for the handler, until shutdown.timeout.
//
// # Middleware
//
//   - The route gets the context, method, URL, header, path values and body that middleware
//     passes on. The route itself is already chosen.
//   - No 100 Continue is sent, and no pending body is read, until middleware or the route
//     reads the body. Around a route that takes a context, max_body (or else the codec's)
//     limits what middleware reads too. Middleware that decompresses it must delete
//     Content-Encoding.
//   - A form that middleware has parsed is encoded again for a route that takes a context,
//     unless middleware has put the whole body back. That route gets nothing that the
//     parser left unread.
//   - Past 10,000 query parameters or 3,000 cookies, net/http shows middleware none of
//     them, so a route that takes a context is not run. The answer is 414 or 431.
//   - The answer passes the middleware, and then the stages' OnWrite. That includes the
//     response to an error, and the router's 404, 405 and 307 under the group.
//   - Its fields replace those of the same name that middleware has set, except Set-Cookie
//     and Vary. A result of up to 1 MiB gets a Content-Length, and a longer one is chunked.
//   - A panic of the route unwinds through the middleware, which may recover it.
//   - A timeout, or a stage's answer, goes straight to the client. A route that takes a
//     context then shows the middleware a 504, or a 503.
//   - Calling next again runs the route again, one call at a time.
//   - Returning before next has sends the response, as with http.TimeoutHandler, and ends
//     the route's context.
//   - Calling next after returning does not run the route, whose handler is by then another
//     request's. The call gets a 503, and is logged unless the request's context had ended
//     first.
//
// # Differences from net/http
//
// Where this says that the connection closes, HTTP/2 ends only the stream.
//
//   - Status 101, or a 2xx to CONNECT, is sent at Hijack, even if it was flushed before.
//     Without Hijack it is answered with 500.
//   - A panic is logged with its stack and goes to OnError. The client gets a 500 if
//     nothing was sent yet. http.ErrAbortHandler closes silently, as in net/http.
//   - A body shorter than its Content-Length closes the connection, and is also logged.
//   - If the response begins before the request's body has arrived, the body stays
//     readable. Without EnableFullDuplex, the connection closes afterwards.
//   - A body left unread, also by MaxBytesReader, is skipped if its length is known and up
//     to 256 KiB remain. Otherwise the connection closes.
//   - Date can be set but not left out. The only transfer coding is chunked.
//   - http.ServerContextKey holds an empty http.Server, so ReverseProxy logs to package log
//     unless it has an ErrorLog.
//
// make interop tests this with nettest, gorilla/websocket, coder/websocket, ReverseProxy,
// chi's middleware and otelhttp.
//
// # How it works
//
// Behind middleware, a route runs on the middleware's goroutine with a request rebuilt
// from net/http's. Its error takes the ordinary way through the OnErrors, and what
// those write is diverted back to the middleware.
package nethttp
