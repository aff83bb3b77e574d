package compress

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/flate"
)

// historySize is how much of a stream's past a piece can refer to.
const historySize = 4 << 10

// gzipHeader has no name and no time.
const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

// A deflater has about 1 MiB of tables, so a response borrows one only for a piece.
type deflater struct {
	level  int
	writer *flate.Writer
	out    bytes.Buffer
}

var deflaters [flate.BestCompression + 1]sync.Pool

func borrow(level int) *deflater {
	d, ok := deflaters[level].Get().(*deflater)
	if !ok {
		d = &deflater{level: level}
		d.writer, _ = flate.NewWriter(nil, level) // which fails only for a level that has no pool
	}
	return d
}

func (d *deflater) release() {
	if d != nil && d.out.Cap() <= 4*maxWhole {
		d.out.Reset()
		deflaters[d.level].Put(d)
	}
}

// A member is what a gzip stream has to remember between its pieces. Each of them ends on a
// byte, so any deflater can go on from there, and the client can read all that it has got.
type member struct {
	begun     bool
	sum, size uint32
	history   []byte
}

// encode returns the next piece, in d's memory. Writes to that cannot fail.
func (m *member) encode(d *deflater, data []byte, last bool) []byte {
	if len(data) == 0 && !last {
		return nil
	}
	if !m.begun {
		m.begun = true
		d.out.WriteString(gzipHeader)
	}
	m.sum, m.size = crc32.Update(m.sum, crc32.IEEETable, data), m.size+uint32(len(data))
	d.writer.ResetDict(&d.out, m.history)
	_, _ = d.writer.Write(data)
	if last {
		_ = d.writer.Close()
		d.out.Write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(d.out.AvailableBuffer(), m.sum), m.size))
		return d.out.Bytes()
	}
	_ = d.writer.Flush()
	m.remember(data[max(len(data)-historySize, 0):])
	return d.out.Bytes()
}

func (m *member) remember(data []byte) {
	if m.history == nil {
		m.history = make([]byte, 0, historySize)
	}
	dropped := max(len(m.history)+len(data)-historySize, 0)
	m.history = append(append(m.history[:0], m.history[dropped:]...), data...)
}
