// Package protocols measures the codecs that loopgen writes for Modbus and MQTT beside
// hand-written ones, encoding/binary's reflection and paho's packets. On Linux, from bench:
//
//	go test -run '^$' -bench . ./protocols
//
// A row reads or writes one message. Its contestants take turns of 5 ms, in a new order
// each round, for as long as -benchtime says. The count after its name is of the rounds.
//
//   - NAME-ns: the median time for a message.
//   - NAME-x: the median of the generated codec's rate over NAME's in the same round.
//     Above 1, the generated one is faster. NAME-x-q1 and NAME-x-q3 are the quartiles.
//
// Writing starts from a message that is already built. Reflection has a struct for just
// the message at hand, and checks none of its fields. paho copies what it reads.
//
// In a profile of one row, each contestant has an equal share:
//
//	go test -run '^$' -bench MQTT/puback/read -benchtime 5s -o /tmp/p.test -cpuprofile /tmp/p.out ./protocols
//	go tool pprof -top -focus generated /tmp/p.test /tmp/p.out
package protocols
