// Package vet finds mistakes that compile. It reads syntax and types, and keeps
// quiet where it cannot tell.
//
// What is sure to go wrong is an error: a route or a wildcard that the spec does
// not have, a loop's state in blocking code, a field that nothing builds, and code
// that cannot have its requests overlap. What is likely to is a warning: blocking the
// loop, keeping borrowed bytes, using what belongs to a loop from elsewhere, and leaving
// a request unanswered or out of turn, or state or a file out.
//
// It reads the packages that the spec names, and all that those import from the module or
// workspace, but not tests. The comment //loopgen:ignore, which a reason may follow,
// silences its own line and whatever that line calls.
//
// # Stale routes and wildcards
//
// A constant that is compared with Pattern() must fit a route, and one that is given to
// PathValue must be a wildcard. So renaming a route cannot switch off the stage that guards
// it. These forms are checked:
//
//   - Comparisons: ==, !=, switch, a map's keys, slices.Contains, strings.HasPrefix,
//     HasSuffix, Contains and EqualFold, and a regular expression.
//   - The pattern: Pattern(), a *http.Request's Pattern, a variable, field, parameter or
//     result that holds one, and the parts from strings.Cut.
//   - The constant: a literal, a named one, an argument of a helper, an entry of a list, a
//     map or a table of structs, and a value from with.
//
// The rules are:
//
//   - A pattern must fit a route of some listener whose handlers reach that code. "" is a
//     request with no route.
//   - A constant that names only a method, such as the prefix "PUT ", or only syntax, such
//     as the suffix "/", needs no route.
//   - A wildcard must be in some route that reaches the call: a route's own in its method,
//     its callers' in a helper, and in a stage those that the conditions around it let
//     through.
//   - Code that several specs of the module or workspace use may name the routes of any of
//     them.
//   - Code that no handler reaches is not checked, nor is a *http.Request that may have
//     been through a router of your own, such as a ServeMux.
//
// A string that is built at run time cannot be checked. So let a guard list what is open,
// and refuse the rest.
//
// # A loop's state off the loop
//
// State of loop scope has no lock. It is an error for Serve, a blocking route, the work of
// an Await, or what they call, to use a part of it that changes. They may read a field that
// only its constructor sets, use an atomic, a channel or server state, work under a lock,
// and hand a function to the loop.
//
// Under codec: http the same holds for state of connection scope, which the streams share.
//
// # Requests that overlap
//
// A method could race if it, or what it calls, writes with no lock to a global or to
// anything that the handler's fields lead to, or reads what a method on the loop writes. An
// append to a field's slice is a write, and so is a use of a bytes.Buffer, a hash.Hash or
// the like. Settings, what only OnOpen sets, channels, atomics and work under a mutex are
// fine. So is a library's type that is held by a pointer or an interface, such as a
// *sql.DB.
//
// # Fields that nothing builds
//
// The server calls the constructor of the type that the spec names, and not those of its
// fields. It is an error if no code sets:
//
//   - an embedded pointer or interface;
//   - a loop.Pool that is used;
//   - in a type with no constructor, an embedded value whose own constructor sets what
//     OnOpen does not, or a pointer to state or to a type that has one.
//
// Add a constructor that sets the field.
//
// # Blocking calls
//
// These run on a loop, and are checked with all that they call: codecs, stages, events,
// OnMessage, routes that take a Conn or a Reply, constructors that run for each connection,
// an acceptor's OnAccept, a chooser, Await's then, and a function given to After, Ref.Do,
// Each.Do, Each.Broadcast, Pool.Call or a Loop. An acceptor's other methods and a rejection
// policy are not checked. These calls block:
//
//   - Sleeping: time.Sleep, and <-time.After(d) outside a select.
//   - Databases: the queries, transactions and pings of database/sql.
//   - The network: the clients of net/http, net/rpc and net/smtp; dials other than UDP, DNS
//     lookups, Accept, a connection's Read, and TLS handshakes.
//   - Files and programs: os.ReadFile, WriteFile, ReadDir and File.Sync; running or waiting
//     for a command.
//   - Other goroutines: Wait of a WaitGroup, a Cond, an errgroup.Group, a loop.Future or a
//     loop.Group; InvokeAll and InvokeAny; Pool.Do and Ref.SendWait.
//
// # Borrowed bytes
//
// The generator follows a connection's borrowed input along the pipeline, field by field:
// through your codecs and stages and their scratch fields, UnmarshalBinary, variables,
// literals, helpers, the methods of built-in messages, and functions such as bytes.Cut. It
// follows a pool's reply through the callback of Call likewise. It warns where those bytes
// are:
//
//   - stored in a field, a map or a global that outlives the call, or by such a callback in
//     a variable from around it;
//   - sent on a channel, or used by a goroutine, unless the function then waits for
//     something;
//   - used by a function that runs later, as one given to After, Do, Broadcast or Pool.Call
//     does;
//   - in a handler that is given to Dial or Switch, or in a message without Clone that is
//     given to the Send of a Ref.
//
// A protocol's lists, such as a []uint16, are borrowed as its bytes and text are, in the
// message and in a case's value. Its string fields are copies.
//
// Copies are fine: string(b), Clone, append(dst, b...), copy, and what json yields. So are
// what is given to Write, to Reply.Send or to Call as the request, any use inside Await,
// and a field that is overwritten before each of its reads, such as a list of arguments
// that is reused.
//
// Bytes that only some branches copy are still borrowed, and so is a helper's result if any
// return gives them. A copy on one branch counts for all where the condition:
//
//   - asks whether there are any bytes, as b != nil and len(b) > 0 do;
//   - is a flag whose value the generator cannot tell, as it can that of a constant
//     argument or a setting;
//   - reads something that is tested again, or passed to a helper, before they are kept, as
//     in if keep { b = bytes.Clone(b) } and then if keep { store(b) };
//   - is in a codec or a stage before a handler with routes.
//
// # Another loop's values
//
// A function given to Each.Do or Each.Broadcast runs on other loops. The generator warns
// where it uses one of these from the code around it:
//
//   - A loop.Conn or a loop.Reply: use its Ref().
//   - State of loop scope: use the function's own parameter.
//
// Comparing them is fine, as to skip the sender. A Do whose index comes from Each.Index is
// not checked.
//
// # A loop's methods off the loop
//
// Blocking methods, Await's work, a state's Run and Ready, go statements and time.AfterFunc
// run off the loop. The generator warns where they, or what they call, use one of these:
//
//   - A method that writes to a Conn, holds it, closes it or sets its timers: use c.Ref().
//   - A Reply's Send, Fail, Context or Conn: use r.Ref(), and a context that was taken on
//     the loop.
//   - Pool.Call: use Pool.Do.
//
// # Unanswered requests
//
// The generator warns of a return nil that a method can reach without having answered its
// Reply, stored it, passed it on, or called Close, Abort, After or Await on its Conn. To
// end a request with no answer, return loop.Drop. Except over HTTP, it warns likewise of
// return r.Conn().Write(x), which is no answer.
//
// It also warns of a callback of Pool.Call that answers on one path and not on another, as
// with if err != nil { return }.
//
// On a stream that is not HTTP, it warns where a method takes a Conn and writes to it in a
// callback of Pool.Call, unless the method calls Pause. That answer can come out of turn,
// and is lost at a half-close. Take a loop.Reply.
//
// # Unlisted state
//
// A constructor's parameter whose type is not under state becomes a field of Config, which
// is zero unless the program sets it. The generator warns if the type is a T or *T of a
// package that the spec names, T has a constructor, and no code that it reads calls that or
// sets the field. List the type under state. If a main that it does not read sets the
// field, end the parameter's line with //loopgen:ignore.
//
// # A New that is not called
//
// A plain New builds a handler or state only if it has no parameters. The generator warns
// of one that has some: name it NewT.
//
// # Excluded files
//
// The generator warns where a file that build constraints exclude has a handler's method, a
// route's method or a constructor that the included files lack. Generate with the -tags,
// GOOS and GOARCH of your build. A method that every build declares, each in its own file,
// needs none of them.
//
// # What it cannot see
//
// Where the generator cannot tell, it says nothing:
//
//   - It reads only your module or workspace. So it misses any client library that is not
//     listed above, such as pgx or go-redis.
//   - It does not follow a call through an interface, except one of yours in a search for
//     races, or through a function in a field or a global.
//   - Locks, channel operations, writes to files or sockets, and long computations may or
//     may not block, and pass.
//   - It loses bytes that go through unsafe, reflection or a pool, and does not track those
//     given to OnWrite or Encode. Bytes that a codec copies into a buffer of its own count
//     as a copy, even if it reuses the buffer, unless requests overlap.
package vet
