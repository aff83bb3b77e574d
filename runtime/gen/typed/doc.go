// Package typed is what the generated code of a typed route calls: to parse its
// parameters, to list what is wrong with its input, and to send its result.
//
// It is not for handlers, and may change in any release.
//
// # Parameters
//
//   - A path parameter is the pattern's wildcard, decoded. It cannot be a slice.
//   - A slice takes each repeat of a query parameter, a cookie or a form's value, and each
//     item between commas of each header field of that name.
//   - A string in a path, a query or a form must be UTF-8. A []byte takes any bytes.
//   - A number must fit its type. Integers are decimal, and NaN and infinities are refused.
//   - A bool is true, on or 1, or else false, off or 0. A name alone is true.
//   - A time.Time is RFC 3339, and in a header also an HTTP date.
//   - A named type with no UnmarshalText takes what its underlying type does.
//   - An empty value counts as absent, except for a pointer to text and in a slice of
//     texts.
//   - Only a path tag may be beside a json tag, so that one type can be both an input and a
//     result.
//
// # The body and the rules
//
// An input with only parameters reads no JSON. An empty body, or null, leaves a pointer
// input nil, or is read as {} if that has parameters. A Content-Encoding other than gzip is
// a 415.
//
// The default of a slice has spaces between its elements. A struct that a Go array's text
// stops short of is read as {}. A nil pointer is not checked, in a slice or a map either.
// The rules required and default cannot be inside a type that has an UnmarshalJSON, or that
// is left to encoding/json.
//
// Validate is called on parameters too, and not at all while a required member is missing.
// An embedded type's is called only if Go promotes it. The Fields of an http1.Error whose
// Status is 0 or 400 are named below the value's own path, which for the input itself is
// "". A map's key that is neither a string nor an integer may be named *. A 400 lists each
// bad field once, and cuts a name or a message at 512 bytes. An OnError sees it as an
// *http1.Error.
//
// # Results
//
// A nil pointer is sent as null. Errors are JSON, unless the route has no input and returns
// an http1.Response. A field with a header tag is sent as follows:
//
//   - A string, a []byte, a type with MarshalText or a struct with String is its text, with
//     a space for each control character. It is left out if that is empty.
//   - A number or a bool is always sent.
//   - A time.Time is an HTTP date, and is left out if it is zero.
//   - A time.Duration is seconds, rounded up, and is left out unless it is positive.
//
// The tags count on the result's declared type, so they do nothing in a nested struct or in
// a value held by an interface. A result cannot have a cookie tag, or set Content-Length,
// Transfer-Encoding, Connection, Keep-Alive, TE, Trailer or Upgrade.
package typed
