// Package conn is a connection, in two halves.
//
// A [Scope] is the handlers' half: their pipeline, holds, timers and errors, and a
// [Request] for each thing that it has taken on for later.
// A [Transport] is the socket's half: the descriptor and the buffers. Each kind of
// socket is a [Channel] that embeds a Transport. [Stream] is the one here; UDP, TLS
// and dialing are in packages of their own, which a server links only if it uses them.
//
// What a handler calls only records what is to happen, and makes the transport due.
// Callbacks and system calls come from Ready and Settle, so no callback runs inside
// another. Neither half is reused once a handler has seen it, which makes a stale handle harmless.
package conn
