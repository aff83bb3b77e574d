// Package spec reads a loopgen.yaml: it applies the defaults, checks all that
// can be checked without Go types, and keeps positions for later errors.
// It is for the generator and for tools: a server has no need to import it.
//
// docs/spec.md lists the keys. What follows are the finer rules, including those
// that the generator applies once it has the Go types.
//
// # The file
//
// It is UTF-8, or UTF-16 with a byte order mark, with any line ends. It may be
// JSON, or start with %YAML 1.1 or %YAML 1.2 and ---. YAML tags other than the
// standard ones for scalars, lists and mappings are errors.
//
// Two spellings of one key are a duplicate. The keys under with and routes are kept
// as typed, and a quoted "default" is an ordinary route key. A key with no value, or
// a section with no keys, is the same as leaving it out, except that:
//
//   - admin and pool are on with no value, with {} and with true.
//   - tls is on with {} and with true, and is an error with no value.
//   - proxy_protocol needs trusted.
//   - A group of your own is declared by its name alone.
//
// A mapping's own keys override merged ones, and an earlier merge overrides a later
// one. A use or a middleware that would so drop a merged guard is an error, unless
// it is [].
//
// Inside {} or [], YAML needs quotes around ":9000", an IPv6 address, and an HTTP
// pattern with a wildcard. An IPv6 address with no scheme needs them anywhere.
//
// # Values
//
// Quotes make no difference, and neither does the case of a unit.
//
//   - A boolean is true, yes, y, on or 1, or else false, no, n, off or 0.
//     keep_alive refuses 1, which could be a second.
//   - A number may also be negative, octal as in 0o17, binary as in 0b101, or a size.
//     010, 1,000 and, for a whole number, 1.000 are ambiguous, and refused.
//   - A size may be written 512B, 64k, 64 KB or 1G, and must come to whole bytes.
//   - A duration may be written 90 s or 2 hours. Only 0 needs no unit. Whole seconds
//     are a duration from 0s to 32767s.
//   - A name is one line of text without = or control characters. The space around
//     it is dropped.
//   - A type or a directory may use ../ and backslashes. It cannot be an absolute path
//     or a pattern, and a type cannot be a pointer or have type arguments.
//
// Under with, a number must fit its field, and a single value is a list of one. A
// constant may have its type's name before it. Promoted fields count, unless their
// struct is embedded by pointer, and the fields of a struct that are not set keep what
// the constructor gave them. For a []byte, an unquoted number up to 255 or a backslash
// is ambiguous, and refused. A key that names both a field and a parameter of the
// constructor sets the field, with a warning. A parameter that with sets makes no field
// of Config.
//
// In a loopgen tag, a bound that sums other keys leaves out those that the spec does
// not set, and required refuses a variable with an empty default. An unknown rule is an
// error whether or not the spec sets the field.
//
// # Variables
//
// A name has ASCII letters, digits and _, and does not start with a digit. A value may
// have several variables, with text around them. A default runs to the first }, and
// cannot have a {. $NAME, $$ and ${1} stand for themselves. Near misses are errors:
// ${NAME-x}, ${NAME:?}, ${ NAME }, ${db.url}, one inside another, and an unclosed ${.
//
// loopgen reads a reference inside {} or [] without quotes, though editors do not. Quotes
// are needed if the value has ": " or " #"; and inside brackets, if the text around a
// reference has a ?, a comma or a bracket, or a default has a quote or a #.
//
// The generator checks the defaults, and never looks at the environment. The generated
// New applies each key's rules, those between keys, and those of loopgen tags. A value is
// not read as YAML, and a ${ in it stays. A string or []byte under with gets it byte for
// byte; elsewhere the space around it is dropped, such as the line end of a secret's file.
//
// A variable can also give server_name, threads, mode, and an item of cpus,
// write_watermarks or trusted. It cannot give alpn, a key, or a whole list or section.
// Where a value would change the generated code, it has limits:
//
//   - An address is UDP only if the spec says so, as in udp://${ADDR} or
//     ${ADDR:-udp://:8125}, and then it stays UDP. Any other may be TCP or Unix, unless
//     the listener has a key that means nothing there. It may be none.
//   - in_flight gets the code and the checks for requests that overlap, whatever its
//     default. HTTP refuses it.
//   - threads of the group boss cannot be 0.
//
// A variable need not be set if Config's Addr, AdminAddr, TrustedProxies, Threads or
// WorkerGroup, or the flag -listen, -admin or -threads, overrides it.
//
// A failed bind or a missing TLS file shows the spec's text in place of a variable's value,
// as does every error that it wraps; errors.Is still finds the cause. A socket's real
// address is logged once it is bound, and metrics give the limits in force.
//
// # Groups
//
// boss and worker exist without an entry when a listener uses them, and a spec with only
// clients and no group gets worker. Names match as keys do. No group can be named none,
// nor can an unused one be named almost like one of those two that has no entry.
//
// power_of_two is an error with a fixed number of threads that is not a power of two.
// priority and cpus are errors with lock: false. A chooser or a rejection is a type if it
// has a package, or is a capitalized Go name without _ that is none of the listed words.
// Write any other type of the spec's own package as ./.RoundRobin.
//
// # Listeners
//
// A key that means nothing for the listener's network is an error. With admin, none of
// several listeners can be named admin, since both addresses would be AdminAddr in Go.
//
// A port is a number, not a service name. An IPv6 address may have a zone. Two listeners
// cannot have the same address unless its port is 0; addresses that only overlap are left
// for the system to accept or refuse. With address none, Addr is nil, no socket is taken
// from systemd, and readiness does not wait.
//
// To let another user reach a Unix socket, set mode: 0660 and put that user in the group of
// the socket's file. The mode is set before the socket listens, also on one that replaces a
// stale file. It applies to any path that Config, -listen or Bind gives the listener, has no
// effect on a TCP address, and is an error for an abstract socket, which any user can reach.
// An inherited socket's mode is left to its owner. A listener whose spec says TCP can have no
// mode, so a path that it is given gets the umask's.
//
// A range of trusted with bits set past its length, such as 10.1.2.3/8, is ambiguous, and
// refused.
//
// An upgrade keeps its connection's options. No two upgrades of a listener may end with the
// same type, and some constructor must ask for each one's loop.Switcher. An upgrade cannot
// begin TLS if its listener has tls.
//
// # Routes and services
//
// An unquoted default in a list of keys is the default route. An unquoted key with a comma
// and a space, as in get, gets, is ambiguous, and refused.
//
// The server has one value of each type of state or gRPC service. State is listed once; a
// service may be listed again, but only one place can have its settings. If a package exports
// only a function that returns the XServer, list a struct that embeds that interface, with a
// constructor that fills it in.
//
// # Replies and pools
//
// in_flight, order and timeout are errors where no method takes a loop.Reply or runs on the
// blocking pool. A net/http route does neither. A codec that embeds a built-in has that one's
// defaults and rules.
//
// Constructors take a pool as a loop.Pool[Req, Rep], where Req is what its last step accepts
// and Rep is what that yields. A generic stage, such as json, takes its types from there. The
// parameter's name picks the client, as userCache does user-cache; if it picks none, the only
// pool with those types is given. The generated Server also has UserCachePool.
//
// The field of match is exported, and is in a struct or a pointer to one. It matches as keys
// do, so it cannot be named Order. Ids are never negative, and fit the narrower of the two
// fields. Without a codec, a pool can call only UDP addresses, which takes such a field.
//
// Pool.Do copies the reply with its Clone method. Without one, loopgen writes the copy, if
// exported fields lead to all of the reply's slices, maps and pointers, and none of them is an
// interface. What json yields needs no copy. A pool cannot have pause_on_unwritable, since it
// must read replies while its requests are backed up.
//
// # Protocols
//
// codec: NAME, or NAME.PHASE, is the server's side in a listener and the client's side in a
// client. A spec with neither writes no server.
//
// Each protocol needs a directory of its own, apart from the server's. Your own files can join
// its package, and a type or a checksum of your own is there or in a package that does not
// import it. After a protocol is renamed or moved, its old protocol_gen.go stays, with a
// warning, until you remove it. Its longest message must fit max_read_buffer: raise that, or
// lower max_frame in the codec's with.
//
// # Errors and limits
//
// A run reports all the mistakes in order, showing 20 and counting the rest. A YAML syntax
// error, or a version newer than loopgen knows, is reported alone. Columns count characters.
// That of a syntax error is where the line stops making sense, which may be after the slip.
//
//	The file                                  1 MiB
//	Nesting, where an alias is a level        64 levels
//	What all aliases together stand for       100,000 values and 4 MiB of text
//	A list outside with                       10,000 items
//	A size or a count outside with            2,147,483,647; max_buffered 1024 GiB
//	N in N*cpu                                1 to 1024
//	The text of a number or a duration        100 bytes
package spec
