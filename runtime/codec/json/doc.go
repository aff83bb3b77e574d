// Package json is codec: json, a stage that reads each frame as one JSON value
// and writes each reply as one. It is a package of its own so that other servers
// do not link it.
//
// A generated server has code for the stage's types, which it runs in place of
// OnMessage and OnWrite. Those give the same results, with encoding/json.
//
// The rest of this holds for the JSON of typed HTTP routes too.
//
// # Errors
//
// An [Error] is the first mistake. It has the path of the value, the reason and the offset
// in bytes, and names no Go type:
//
//	items[2].price_cents: must be an integer, not a string (at offset 31)
//
// Writing fails on NaN, an infinity, a cycle, or an error from a Marshaler. No part of the
// value is then sent.
//
// # Memory
//
// What is read is yours to keep, and so is what an UnmarshalJSON is given. Strings are cut
// from shared copies of the input, so a short one keeps at most 1 KiB alive; strings.Clone
// one that goes into a long-lived cache. Writing on the loop reuses a buffer, so an OnWrite
// that keeps what it is given must clone it. Off the loop, writing allocates once. Maps and
// Marshalers allocate too.
//
// On a typed route with a context, an input of over 256 KiB in memory counts against
// max_buffered until the request ends, and gets a 503 if there is no room. Neither that nor
// the limit on a value's memory sees what an UnmarshalJSON or encoding/json allocates.
//
// # What is left to encoding/json
//
// These give the same results at encoding/json's speed. The rest of the value still has
// generated code.
//
//   - An interface other than any, and an any that is written while it holds a struct, a
//     slice or a map
//   - The output of MarshalJSON, which has to be checked and compacted
//   - A struct that embeds a pointer to an unexported struct, or an unexported struct with
//     a name in its tag or with a field that Go does not promote
//   - An unexported or internal type that is recursive, or that has more than about 250
//     fields with those nested in it
//   - A named pointer type, a slice of a named kind of byte, and a map whose keys have
//     UnmarshalJSON
//   - Reading the option string, on anything but a plain integer
package json
