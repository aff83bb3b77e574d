//go:build linux

package main

import (
	"encoding/binary"
	"time"

	"github.com/loopgen/loopgen/bench/duel"
	"github.com/loopgen/loopgen/bench/peers/stages/pipeline"
)

var stagesSuite = suite{
	name:        "stages",
	contestants: []*contestant{stagesServer("loopgen"), stagesServer("any"), stagesServer("any-reused")},
	trials: []trial{
		throughput{title: "Five stages, one reply to 4096 messages", baseline: "any", unit: "msg", workload: readings{perReply: 4096}},
		throughput{title: "Five stages, a reply to each message", baseline: "any", unit: "msg", workload: readings{perReply: 1}},
	},
}

// stagesServer is one listener of peers/stages, in a process of its own.
func stagesServer(listener string) *contestant {
	c := goServer(listener, "peers/stages")
	c.run = []string{outMark, "-listen", listener + "=127.0.0.1:" + duel.PortMark}
	return c
}

// readings sends 4096 messages in each write, so that system calls hide little
// of the pipeline's cost. Each reply is a sum that every stage has had a part in.
type readings struct{ perReply int }

func (w readings) Open(port int) (duel.Load, error) {
	var request []byte
	var sum uint64
	for i := range w.perReply {
		r := pipeline.Reading{Time: uint64(i), Raw: uint32(i%100 + 1), Sensor: 7}
		if i == w.perReply-1 {
			r.Flags = pipeline.Ask
		}
		request = r.Append(request)
		sum += uint64(r.Raw)*7 + r.Time
	}
	x := duel.Exchange{Request: string(request), Reply: string(binary.LittleEndian.AppendUint64(nil, sum))}
	load, err := duel.Pipelined{Exchange: x, Conns: 8, Depth: 4096 / w.perReply}.Open(port)
	return readingsLoad{load, w.perReply}, err
}

// A readingsLoad counts messages, not replies.
type readingsLoad struct {
	duel.Load
	perReply int
}

func (l readingsLoad) Run(d time.Duration) (duel.Sample, error) {
	sample, err := l.Load.Run(d)
	sample.Requests *= l.perReply
	return sample, err
}
