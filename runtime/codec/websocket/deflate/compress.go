package deflate

import (
	"bytes"
	"compress/flate"
	"sync"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

const (
	// smallest is the size below which a message has too little to refer back to.
	smallest = 256
	// turnBudget is how much a loop compresses in one turn. A Write cannot be put off, so
	// what is past this goes as it is, which the extension allows for any message.
	turnBudget = 1 << 20
	// keptBuffer is the most that a compressor's buffers keep from one turn to the next.
	keptBuffer = 64 << 10
)

// syncMarker ends a flush, and is left out of a message.
const syncMarker = "\x00\x00\xff\xff"

// A compressor serves all the connections of a server on one loop.
type compressor struct {
	worker *conn.Worker
	writer *flate.Writer
	spent  int          // in this turn
	plain  []byte       // the last message of this turn, which a broadcast writes again
	packed bytes.Buffer // and what became of it
}

var compressors sync.Map // by *conn.Worker

func compressorOf(w *conn.Worker) *compressor {
	c, known := compressors.LoadOrStore(w, &compressor{worker: w})
	if !known {
		w.AtExit = append(w.AtExit, func() { compressors.Delete(w) })
	}
	return c.(*compressor)
}

func (s *session) Compress(data []byte) []byte {
	c := s.compressor
	switch {
	case len(data) < smallest || len(data) > s.largest:
		return nil
	case bytes.Equal(data, c.plain):
	case c.spent+len(data) > turnBudget:
		return nil
	default:
		c.compress(data)
	}
	if packed := bytes.TrimSuffix(c.packed.Bytes(), []byte(syncMarker)); len(packed) < len(data) {
		return packed
	}
	return nil
}

// compress meets no error, since the level is valid and a Buffer takes all.
func (c *compressor) compress(data []byte) {
	if c.spent == 0 {
		c.worker.Loop.Defer(c)
	}
	c.spent += len(data)
	c.plain = append(c.plain[:0], data...)
	c.packed.Reset()
	if c.writer == nil {
		c.writer, _ = flate.NewWriter(&c.packed, flate.BestSpeed)
	}
	c.writer.Reset(&c.packed)
	_, _ = c.writer.Write(data)
	_ = c.writer.Flush()
}

// Settle ends the turn.
func (c *compressor) Settle() {
	c.spent, c.plain = 0, c.plain[:0]
	if cap(c.plain) > keptBuffer {
		c.plain, c.packed = nil, bytes.Buffer{}
	}
}
