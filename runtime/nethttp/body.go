package nethttp

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"os"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// readAhead is how much of a body may wait for the handler before the connection
// stops reading. One more read of the socket can come on top.
const readAhead = 32 << 10

// An inbox is the part of a request's body that has arrived and is yet to be read.
type inbox struct {
	data     bytes.Buffer
	total    int64 // that has arrived
	trailer  http.Header
	flowing  bool // more will come without asking
	wanted   bool // the loop is to ask
	complete bool
	closed   bool
	shared   bool // data is the request's own, and is counted with that
	deadline deadline
}

// fill takes a body that was there before the handler began.
func (in *inbox) fill(r http1.Request) {
	in.data, in.complete, in.shared = *bytes.NewBuffer(r.Body()), true, true
	in.total = int64(len(r.Body()))
	if r.ContentLength() < 0 {
		in.trailer = newTrailer(r.Trailers())
	}
}

// add first moves what is unread to the front, where a Buffer would rather double.
func (in *inbox) add(data []byte) {
	if unread := in.data.Bytes(); len(data) > in.data.Available() {
		in.data.Reset()
		in.data.Write(unread)
	}
	in.data.Write(data)
}

func (in *inbox) free() { in.data = bytes.Buffer{} }

func (in *inbox) memory() int {
	if in.shared {
		return 0
	}
	return in.data.Cap()
}

func (x *call) Body(data []byte, last bool) (more bool, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	in := &x.in
	if in.closed {
		return false, nil
	}
	in.add(data)
	in.total += int64(len(data))
	x.recount()
	in.complete = last
	if last {
		in.trailer = newTrailer(x.request.Trailers())
	}
	in.flowing = in.data.Len() < readAhead
	x.changed.Broadcast()
	return in.flowing, nil
}

// arrived reports whether the connection is past the request's body.
func (x *call) arrived() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.in.complete
}

// isWhole reports whether size is that of the body which the client has sent.
func (x *call) isWhole(size int) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.in.complete && x.in.total == int64(size)
}

// A body is a request's Body.
type body struct {
	x       *call
	trailer *http.Header // the request's, which is filled at the end
}

func (b *body) Read(p []byte) (n int, err error) {
	x, in := b.x, &b.x.in
	x.mu.Lock()
	defer x.mu.Unlock()
	for {
		switch {
		case in.closed:
			return 0, http.ErrBodyReadAfterClose
		case in.complete:
			n = copy(p, in.data.Next(len(p)))
			if in.data.Len() > 0 {
				return n, nil
			}
			in.free() // the response may last much longer
			b.publishTrailer()
			return n, io.EOF
		case in.deadline.passed():
			return 0, os.ErrDeadlineExceeded
		case in.data.Len() > 0 || len(p) == 0:
			return in.data.Read(p)
		case x.ended != nil:
			return 0, x.ended
		case !in.flowing:
			in.flowing, in.wanted = true, true
			x.task.Wake()
		}
		x.changed.Wait()
	}
}

func (b *body) publishTrailer() {
	switch arrived := b.x.in.trailer; {
	case len(arrived) == 0:
	case *b.trailer == nil:
		*b.trailer = arrived
	default:
		maps.Copy(*b.trailer, arrived)
	}
	b.x.in.trailer = nil
}

// Close leaves the rest to the codec, which skips it or ends the connection.
func (b *body) Close() error {
	b.x.mu.Lock()
	defer b.x.mu.Unlock()
	b.x.in.closed = true
	b.x.changed.Broadcast()
	return nil
}
