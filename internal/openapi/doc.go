// Package openapi describes the routes of a listener in OpenAPI 3.1.
//
// It says only what generated code makes true, and reads no tag: the types and their
// rules come from the plans. What a route does by hand is left undescribed.
//
// The same source always gives the same bytes. The title is the spec's name, and the
// version is 0.0.0 unless one is given. With no server, clients use the one that served the
// document.
//
// # Security
//
// A route behind several stages needs what each one's loopgen:security line wants.
//
//   - The line may also be on a stage's OnMessage, on a middleware's function or Wrap, or
//     on the type that has the routes. For a type of another module, put it on an alias,
//     and name that in the spec.
//   - On a route's own method, it replaces all of those. Use none for a route that a stage
//     lets pass, and bearer for one that reads Authorization itself, since OpenAPI's tools
//     ignore a parameter of that name.
//
// # Operations
//
//   - The operationId is the group's path and the method's name: ordersCreate, or
//     createOrder where the name has the noun already. Outside a group, a type from another
//     package than the handler's gives its package's name. If an earlier route has that id,
//     the HTTP method and the path are added.
//   - The tag is the group's path, without its wildcards. The comment of a group's own type
//     describes it.
//   - The summary is the first sentence of the method's comment, and the description is the
//     whole of a longer one, as Markdown. The Go name at its start is dropped, as it is for
//     a field.
//   - A paragraph that begins with "Deprecated:" marks an operation, a type or a field.
//   - The parameters and the body come from the input. A wildcard with no field is a
//     string.
//   - Success is 200, or 204 with no body, or each constant that the result's HTTPStatus
//     returns. If that returns anything else, or is of another module, it is 2XX, and with
//     a Location field 3XX too. A nil pointer is a 200 unless HTTPStatus takes a pointer.
//   - 400 and default have the schema Error. Behind middleware, default may be of any media
//     type.
//
// # Paths
//
//   - /a/{$} is listed as /a/, and /a/{rest...} as /a/{rest}.
//   - The subtree /a/ is listed as /a/, or as /a/{rest} beside /a/{$}.
//   - GET /a/{id} and PUT /a/{key} are one path, with the names of the first.
//   - A pattern with no method is GET, POST, PUT, PATCH and DELETE, less those that have
//     routes of their own. It is only the middle three if it takes a body.
//   - A pattern with a host is an operation with its own servers.
//
// OpenAPI has no place for a method such as CONNECT or PURGE, or for two routes that differ
// only in their host or in .... Such a route gets a warning, and is named under
// x-omitted-routes. The methods of gRPC are left out with no warning, since their .proto
// file describes them.
//
// # Schemas
//
// A named struct is a component. Page[Order] is PageOrder, and types that share a name get
// their packages' too. A struct that only adds parameters or header fields to one that it
// embeds has that one's schema.
//
// In a request, a member is required if it has that rule, if its zero breaks a rule, or if
// it is a struct with such a member. Any other pointer, slice or map may be null. The rules
// give bounds, enum and default.
//
// In a response, every member is required but those that omitempty, omitzero or a nil
// embedded pointer can leave out. A pointer, a slice or a map that is not left out may be
// null. The rules give nothing, since results are not checked.
//
//   - An integer is int32, int64 or uint64, with the bounds of a narrower type.
//   - A named type's exported constants are examples. Only oneof makes an enum, as only
//     that is enforced.
//   - A time.Time is date-time, or http-date in a header.
//   - A time.Duration is nanoseconds in JSON, text such as 90s in a parameter, and seconds
//     in a response's header.
//   - A []byte is a string in base64, or plain in a parameter.
//   - The option string gives a string with a pattern, and MarshalText or UnmarshalText a
//     string.
//   - An interface, a json.RawMessage, or a type with MarshalJSON or UnmarshalJSON is any
//     value.
//
// # Where the server and the document differ
//
//   - The server also refuses what a Validate method or a type's own parser refuses, an
//     integer that is spelt 1.0, and a value that breaks a rule which JSON Schema cannot
//     express, such as the max of a duration. That rule is in the description.
//   - The server also takes an empty parameter as an absent one, and what encoding/json
//     does: null for an element or for a member that may be absent, an array of the wrong
//     length, bytes as an array, and a json.Number in quotes. It reads a name in another
//     case as that member, where the document sees an unknown one.
//   - What a stage writes or changes is not described.
//
// # Other tools
//
// make interop has libopenapi and kin-openapi validate the documents, calls examples/orders
// through a client from oapi-codegen, and compares a server's verdicts on some 3,500
// requests with its document's.
//
//   - libopenapi takes a result that holds a slice of itself for an endless cycle. Its
//     SkipCircularReferenceCheck avoids that.
//   - oapi-codegen's client does not compile if two of a route's query, header and cookie
//     parameters have the same name.
package openapi
