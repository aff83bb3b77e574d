// Package http1 is codec: http1, the server's side of HTTP/1.1 and 1.0, to RFC
// 9112. It does not import net/http, but makes the same choices where the RFC
// leaves one.
//
// A handler takes a [Request] and writes a [Response], at once or later. The next
// request waits for that, so pipelined ones are answered in order. The keys of
// routes: are the patterns of net/http.ServeMux.
//
// A handler's error is answered with a status: see [Error].
package http1
