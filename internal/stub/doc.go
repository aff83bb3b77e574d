// Package stub finds the declarations that a spec needs and the code lacks, and
// writes them into the user's packages. It only ever adds to a file.
//
// It learns from a plan.Checker what a handler has. What it cannot add, it leaves
// for the generator to report.
//
// For what the spec names, it adds these where they are missing:
//
//   - Any type: its package, and a struct with a field for each key of its with.
//   - A first handler, with more after it: Decode and Encode.
//   - A handler in the middle: OnMessage, and OnWrite if the later handlers write another
//     type.
//   - A last handler: OnMessage, or each method of its routes. All run on the loop, except
//     one named Serve.
//   - A route for one case of a protocol's union: a method that also takes the case's
//     value. The protocol's package need not be there yet.
//   - A group: its type with its methods, OnMessage for a stage of use, and Wrap for
//     middleware. A method takes what its stages yield, and blocks if it has middleware.
//   - in_flight, order or timeout under replies: those methods take a loop.Reply. They
//     block instead if the handler has methods that block, and none that takes a Reply.
//   - A client with a pool: its codec and stages, for the types of the loop.Pool that a
//     constructor takes, if one does. New message types have the field of match. It has no
//     last handler.
//   - A route's key, such as OpPing: a constant, whose value is a placeholder marked TODO.
//   - json or binary before new handlers, or routes after a new codec or stage: message
//     types named after the last handler, with the field of route_by. If just one struct of
//     yours has that field, it is the message.
//   - binary: the messages' UnmarshalBinary and MarshalBinary.
//   - An upgrade: a constructor that takes its Switcher, for a new handler of the listener.
//     For a client's, a comment says how to switch.
//   - An acceptor, chooser or rejection: OnAccept, Choose or Reject.
//
// Message types come from the neighbours; where none says otherwise, a new stage passes on
// what it is given. A stub returns an error that says it is not implemented, which is a 501
// over HTTP and an -ERR reply over RESP. So a new acceptor refuses every connection, and a
// new chooser, which cannot return an error, panics.
//
// stub only adds. A method goes at the end of its type's file, with the imports that it
// needs, and a new type into a file of its own; a generated file is never touched. A second
// run adds nothing. A route's method that is almost the name of an unused one is refused;
// any other misspelt name is added, so read the list.
//
// It leaves these to you. It says which remain, with exit code 1:
//
//   - A field that an existing struct lacks, for with or route_by.
//   - The type of a gRPC service, since the spec does not say what it serves.
//   - A Switcher, where all the listener's handlers exist already.
//   - A mistake that hides a signature, such as a syntax error, a misspelt method or an
//     import cycle. Then it adds nothing.
package stub
