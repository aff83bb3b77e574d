// Package duel compares loopback TCP servers on a noisy Linux machine.
//
// A machine's speed can drift twofold within seconds, so servers timed one
// after another cannot be compared. [Interleave] keeps them all running and
// loads each in turn for a short slice, and [Series.Over] gives the quartiles of
// the per-round ratios between two of them.
//
// A [Workload] says what the load is: [Pipelined] for requests on open
// connections, [Multiplexed] for HTTP/2 and gRPC, [Churn] for a connection a
// request. [MeasureIdle] weighs connections that do nothing. All of them check
// every reply.
package duel
