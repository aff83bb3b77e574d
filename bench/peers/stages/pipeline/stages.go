// Package pipeline scores sensor readings in five cheap steps, so that what
// joins the steps is a large part of their cost.
package pipeline

import (
	"encoding/binary"

	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[[]byte]

// A Reading is a frame of 16 bytes. Like the other messages it has at most four
// fields, so Go keeps it in registers. A larger struct is copied through memory
// at each stage, which narrows the lead of the generated pipeline.
type Reading struct {
	Time   uint64
	Raw    uint32
	Sensor uint16
	Flags  uint16
}

// The flags of a reading.
const (
	Faulty = 1 << 0
	Ask    = 1 << 8 // for the sum so far
)

// Append appends r's frame.
func (r Reading) Append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, r.Time)
	dst = binary.LittleEndian.AppendUint32(dst, r.Raw)
	dst = binary.LittleEndian.AppendUint16(dst, r.Sensor)
	return binary.LittleEndian.AppendUint16(dst, r.Flags)
}

// A Sample is a reading in its sensor's unit.
type Sample struct {
	Time, Value uint64
	Ask         bool
}

// A Score is what a sample adds to the sum.
type Score struct {
	Points uint64
	Ask    bool
}

// Parse is the first stage.
type Parse struct{}

// OnMessage reads a frame.
func (Parse) OnMessage(_ conn, frame []byte) (Reading, error) {
	return Reading{
		Time:   binary.LittleEndian.Uint64(frame),
		Raw:    binary.LittleEndian.Uint32(frame[8:]),
		Sensor: binary.LittleEndian.Uint16(frame[12:]),
		Flags:  binary.LittleEndian.Uint16(frame[14:]),
	}, nil
}

// Check is the second stage.
type Check struct{}

// OnMessage drops a faulty reading.
func (Check) OnMessage(_ conn, r Reading) (Reading, error) {
	if r.Flags&Faulty != 0 {
		return r, loop.Drop
	}
	return r, nil
}

// Scale is the third stage.
type Scale struct{}

// OnMessage applies the sensor's gain.
func (Scale) OnMessage(_ conn, r Reading) (Sample, error) {
	return Sample{r.Time, uint64(r.Raw) * uint64(r.Sensor), r.Flags&Ask != 0}, nil
}

// Grade is the fourth stage.
type Grade struct{}

// OnMessage caps the value, and favours a late sample.
func (Grade) OnMessage(_ conn, s Sample) (Score, error) {
	return Score{min(s.Value, 1000) + s.Time, s.Ask}, nil
}

// Sum is the last handler.
type Sum struct {
	total uint64
	reply [8]byte
}

// OnMessage adds a score. When asked, it writes the sum and starts again.
func (h *Sum) OnMessage(c conn, s Score) error {
	if h.total += s.Points; !s.Ask {
		return nil
	}
	binary.LittleEndian.PutUint64(h.reply[:], h.total)
	h.total = 0
	return c.Write(h.reply[:])
}
