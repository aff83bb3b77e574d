// Command bench measures loopgen's servers beside their peers and prints
// Markdown tables. It needs Linux and two cores with nothing else to do: the
// servers run on core 0 and the load on core 1. Run it from this directory:
//
//	go run . -chart /tmp/chart.svg            # every suite, and a chart
//	go run . -only loopgen,gnet echo accept
//	go run . -only loopgen -add 'before=/tmp/echo -listen 127.0.0.1:{port}' echo
//
// A peer that is not installed is left out, and the output says why. One that
// fails to build or answers wrongly ends the run with an error.
//
// # Reading a table
//
// Each figure but RSS is a median over the rounds.
//
//   - Over BASE: the rate over the baseline's in the same round, then the
//     quartiles of that ratio. The first row stands in for a missing baseline.
//     At a fixed request rate it is the baseline's p99 over the server's.
//   - Of ceiling: likewise, over a C epoll loop that parses nothing.
//   - CPU: the server's user and system time for a request.
//   - Busy: the share of the time for which the server ran. Well under 1, the
//     load set the pace, and CPU says more than the rate does.
//   - p50, p99: from sending a batch to its last reply; at a fixed rate, from
//     when the request was due.
//   - RSS: resident memory at the end. The kernel's socket memory is not in it.
//
// In the tasks suite a program has two loops and both cores, so Busy may reach 2.
// The load only starts each batch of tasks, and sleeps until it is done.
//
// In the stages suite all contestants are loopgen servers with the same five
// handlers, and only what joins those differs: generated calls, interfaces that
// pass values in an any, or interfaces that pass pointers to reused messages.
// The figures include the socket and the codec, which all pay for alike. The
// messages fit in registers; with a struct of over four fields the lead is less.
//
// In the http suite loopgen is examples/api. loopgen-http1 and loopgen-http have only
// its one route, and differ only in the codec, of which the second also serves HTTP/2.
//
// In the order suite loopgen's typed route runs on the loop, and loopgen-ctx's on
// the pool. fasthttp and hertz use sonic.
//
// In the websocket suite nbio makes a system call for each reply, as its
// WriteMessage does, and most of the gap with 16 in flight comes from that.
//
// In the shard suite each proxy has core 0, and the same two upstreams share the load's.
// Those are ceilings that answer +OK, so that they take little of it. CPU and Busy are the
// proxy's alone. With -add, {upstreams} stands for their addresses.
//
// In the h2 and grpc suites the load sends the fields of Go's own clients, and keeps to
// flow control. Each gRPC call has a new grpc-timeout, except in the trial with one
// timeout. grpc-go has stream workers, static windows and larger buffers, and
// grpc-go-default has none of them. The ceiling reads only the headers of frames, so its
// rate is the most that the load can ask for. h2o is its library, with a handler in C.
//
// In the metrics suite each example runs with its admin endpoints on, beside a
// bare build from the same spec without admin. Nothing scrapes them meanwhile.
//
// # Adding a suite
//
// Declare it in a suite_NAME.go, list it in suites, and put its peers in
// peers/NAME. A protocol is a duel.Exchange, from which cannedCeiling makes its
// ceiling, or on HTTP/2 a duel.Call, for h2Ceiling. A new kind of load is a
// duel.Workload.
package main
