package looptls

import (
	"io"
	"net"
	"time"
)

// A wire is the net.Conn under a tls.Conn. It does no I/O: it reads what the loop
// has read, and keeps what is written for the loop to send.
type wire struct {
	in, out       []byte
	eof           bool
	mute          bool // the output has ended
	record        record
	handshake     *handshake // until the first Open
	local, remote net.Addr
}

// wouldBlock is temporary, which tells crypto/tls to keep its place.
type wouldBlock struct{}

func (wouldBlock) Error() string   { return "looptls: no input yet" }
func (wouldBlock) Timeout() bool   { return true }
func (wouldBlock) Temporary() bool { return true }

var errWouldBlock error = wouldBlock{}

// Read stops at the end of a record. That also keeps the buffer inside a
// tls.Conn, which never shrinks, to the size of one.
func (w *wire) Read(b []byte) (n int, err error) {
	for len(w.in) == 0 {
		switch {
		case w.eof:
			return 0, io.EOF
		case w.handshake == nil:
			return 0, errWouldBlock
		}
		in, err := w.handshake.more()
		if err != nil {
			return 0, err
		}
		w.in = in
	}
	n = w.record.take(w.in[:min(len(b), len(w.in))])
	copy(b, w.in[:n])
	w.in = w.in[n:]
	return n, nil
}

func (w *wire) Write(b []byte) (int, error) {
	if !w.mute {
		w.out = append(w.out, b...)
	}
	return len(b), nil
}

func (w *wire) LocalAddr() net.Addr            { return w.local }
func (w *wire) RemoteAddr() net.Addr           { return w.remote }
func (*wire) Close() error                     { return nil }
func (*wire) SetDeadline(time.Time) error      { return nil }
func (*wire) SetReadDeadline(time.Time) error  { return nil }
func (*wire) SetWriteDeadline(time.Time) error { return nil }

// A record follows the framing of TLS: a header that ends with the length of the
// body, in two bytes.
type record struct {
	header uint8  // the bytes of it seen so far
	body   uint16 // the last two of those, and then the bytes still to come
}

const headerSize = 5

// take returns how much of b belongs to the current record, and moves past that.
func (r *record) take(b []byte) (n int) {
	for ; r.header < headerSize && n < len(b); n++ {
		r.header, r.body = r.header+1, r.body<<8|uint16(b[n])
	}
	if r.header < headerSize {
		return n
	}
	body := min(int(r.body), len(b)-n)
	if r.body -= uint16(body); r.body == 0 {
		r.header = 0
	}
	return n + body
}
