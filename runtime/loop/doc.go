// Package loop is the runtime of the servers that loopgen generates: event
// loops in groups, their tasks and timers, and the connections that they serve.
//
// # For handlers
//
// A handler is given a [Conn], which it uses on the connection's loop. Other
// goroutines reach the connection through a [Ref], and the state of every loop
// through an [Each]. A [Dialer] makes outbound connections, and a [Switcher]
// changes a connection's protocol. A [Reply] answers a request later, and a [Pool] calls
// other servers. A decoder or a stage returns [Drop] to pass nothing on. A turn is one
// round of a loop's events, timers and tasks.
//
// # For any program
//
// A [Group] of [Loop] values is also an executor, with or without generated
// code: see [NewGroup], [Loop.Execute], [Submit] and [Schedule].
//
// Neither a handler nor a task may call [runtime.Goexit], which ends the program with a
// panic. A test's Fatal and Skip call it, so use Error there.
package loop
