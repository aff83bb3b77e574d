// Package loop is the runtime of the servers that loopgen generates: event
// loops in groups, their tasks and timers, and the connections that they serve.
//
// A handler is given a [Conn], which it uses on the connection's loop. Other
// goroutines reach the connection through a [Ref], and the state of every loop
// through an [Each]. A [Dialer] makes outbound connections.
//
// A [Group] of [Loop] values is also an executor, with or without generated
// code: see [NewGroup], [Loop.Execute], [Submit] and [Schedule].
//
// A name whose comment says "for generated code" is there for the generator's
// output alone.
package loop
