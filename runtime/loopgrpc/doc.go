// Package loopgrpc has the options of a server whose spec has a grpc handler.
//
// # Routing
//
// A group that has grpc: is keyed / for any services, or /pkg.Service for that one alone.
// Either may have a host before it. A listener cannot list a service twice, or outside a
// group that has its name and has guards. Nor can it have replies.timeout, or an alpn that
// lacks h2.
//
// The call of a method that does not exist gets UNIMPLEMENTED, and does not run a default:
// or a catch-all such as /. A route whose path begins with another service's name, such as
// /legacy.Billing/, does get that service's calls. A request for a method gets a 505 over
// HTTP/1, and a 415 with another content type.
//
// A method with no host is served on every host, even one with a catch-all such as
// example.com/, and passes only its own group's stages. To keep a service to one host, put
// that in its group's key.
//
// # Calls
//
//   - Codecs and compressors are gzip and whatever is registered with package encoding. A
//     response is compressed if its request was. The stage compress skips calls.
//   - With vtprotobuf, package proto still reads the types that can nest without bound, and
//     input that is malformed or not UTF-8, so a client meets grpc-go's checks. Strings
//     that are sent are not checked.
//   - The error of a loop.Pool gets a status that fits it, and its text is only logged.
//   - The fields of a stage's refusal become trailers.
//   - The health service works with or without admin. Watch asks once a second, and ends
//     when the drain begins. So do the streams of reflection, which is v1 and v1alpha.
//   - Stats handlers hear of a connection at its first call, and the WireLength of a header
//     is 0.
//
// # Limits
//
// Near max_buffered, large uploads wait. A message that there is no room to inflate or send
// gets RESOURCE_EXHAUSTED, as do the calls that hold the most if waiting is not enough. A
// quiet stream counts about 500 bytes. The stack of its goroutine, about 8 KiB, is bounded
// only by [Options.MaxStreams].
//
// Unless the client streams, the codec's body_timeout applies, and gives DEADLINE_EXCEEDED.
// A service that does not call Recv stops its client by flow control, and Send waits for a
// client that does not read.
//
// # What grpc-go has and this does not
//
//   - For a ServerOption, such as UnknownServiceHandler, ForceServerCodec or InTapHandle,
//     use Options, the spec, a registered codec or a stage.
//   - For Creds and ALTS, use the listener's tls.
//   - There are no keepalive parameters or MaxConnectionAge. Clients' pings are answered,
//     and dead peers are found by the socket's keep-alive and the codec's idle_timeout.
//   - SetSendCompressor, ClientSupportedCompressors and PreparedMsg return an error.
//   - For stats/opentelemetry, use otelgrpc or the stage trace.
//   - There is nothing for xDS, channelz, binary logs or ORCA's per-call metrics.
//
// # Conformance
//
// make interop runs these against generated servers:
//
//   - grpc-go's interop client. All 19 cases that need no credentials pass, with and
//     without TLS. 16 run on interop.NewTestServer alone; the test adds a server id and
//     ORCA's reports for the other three.
//   - connectrpc's conformance suite 1.0.7. 370 of 374 gRPC cases pass, as for grpc-go, and
//     192 of 196 with TLS. The four send no message, or two, to a method that takes one.
//     They want UNIMPLEMENTED, and get grpc-go's INTERNAL.
//   - @grpc/grpc-js and grpcurl, with the four kinds of call, and vtprotobuf.
//   - go-grpc-middleware and otelgrpc, which give the same statuses, log lines, spans and
//     metrics as on grpc-go's server, but for times and ports.
package loopgrpc
