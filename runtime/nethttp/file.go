package nethttp

import (
	"cmp"
	"io"
	"math"
	"net/http"
	"os"
	"reflect"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/sendfile"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	// sniffSize is what http.DetectContentType looks at.
	sniffSize = 512
	// maxFilePart is little enough to be still in the system's cache when it is sent.
	maxFilePart = 4 << 20
)

// ReadFrom is what io.Copy calls. It has the kernel send what it can of a file, and
// copies the rest, so that Write alone decides how a body ends or overruns.
func (w *writer) ReadFrom(src io.Reader) (int64, error) {
	limited, ok := src.(*io.LimitedReader)
	if !ok {
		limited = &io.LimitedReader{R: src, N: math.MaxInt64}
	}
	var sent int64
	if file := fileOf(limited.R); file != nil && w.x.files != nil && w.request.Method() != http.MethodHead {
		var err error
		sent, err = w.sendFile(file, limited.N)
		limited.N -= sent
		if err != nil {
			return sent, err
		}
	}
	copied, err := io.Copy(w.plain(), src)
	return sent + copied, err
}

// plain hides ReadFrom.
func (w *writer) plain() io.Writer { return struct{ io.Writer }{w} }

// fileOf sees through the struct in which os.File.WriteTo passes itself on. It takes no
// other type that embeds a file, since that may have a Read of its own.
func fileOf(r io.Reader) *os.File {
	v := reflect.ValueOf(r)
	if v.Kind() == reflect.Struct && v.Type().PkgPath() == "os" {
		v = v.FieldByName("File")
	}
	if !v.IsValid() {
		return nil
	}
	file, _ := reflect.TypeAssert[*os.File](v)
	return file
}

// extent returns the position of a regular file and what its size leaves after that.
// Any other has nothing.
func extent(file *os.File) (offset, size int64) {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0, 0
	}
	offset, err = file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, 0
	}
	return offset, info.Size() - offset
}

// sendFile sends up to limit bytes from the file's position, and moves that past them.
func (w *writer) sendFile(file *os.File, limit int64) (sent int64, err error) {
	offset, size := extent(file)
	size = min(size, limit)
	if size <= maxPart { // one copy is cheaper, and may get a Content-Length
		return 0, nil
	}
	w.defaultStatus()
	if !w.head.allowsBody() || w.overran {
		return 0, nil
	}
	if w.head.length >= 0 {
		size = min(size, w.head.length-w.written)
	}
	if w.head.sniff && !w.begun {
		sent, err = io.Copy(w.plain(), io.LimitReader(file, min(size, sniffSize)))
	}
	if err == nil {
		err = w.FlushError() // since the head decides about compression
	}
	for err == nil && sent < size && !w.x.coded {
		part := &filePart{x: w.x, file: file, offset: offset + sent, size: int(min(size-sent, maxFilePart))}
		if !part.fetch() {
			break
		}
		err = w.sendPart(part)
		sent += int64(part.sent)
	}
	_, seekErr := file.Seek(offset+sent, io.SeekStart)
	return sent, cmp.Or(err, seekErr)
}

func (w *writer) sendPart(part *filePart) error {
	w.written += int64(part.size)
	w.err = w.x.sendFile(part)
	if part.queued && part.sent < part.size { // the client has been promised the rest
		w.cut = w.err
	}
	return w.err
}

// A filePart is a buffer.File. It is the loop's from when it is queued until it is released.
type filePart struct {
	x      *call
	file   *os.File
	offset int64
	size   int

	sent     int
	queued   bool
	released bool // under the call's lock
}

// fetch brings the part into the system's cache, and reports whether the file has all
// of it. It may have shrunk, or have a size that says nothing, as in /proc.
func (p *filePart) fetch() bool {
	sendfile.Prefetch(p.file, p.offset, p.size)
	var last [1]byte
	n, _ := p.file.ReadAt(last[:], p.offset+int64(p.size)-1) // the copy that follows meets any error again
	return n == 1
}

func (p *filePart) Send(k sys.Kernel, fd, offset int) (int, error) {
	n, err := sendfile.Send(k, fd, p.file, p.offset+int64(offset), p.size-offset)
	p.sent = offset + n
	return n, err
}

func (p *filePart) Release() {
	p.x.mu.Lock()
	defer p.x.mu.Unlock()
	p.released = true
	p.x.changed.Broadcast()
}

// sendFile returns only once the loop has let go of the file, which the handler may then close.
func (x *call) sendFile(part *filePart) error {
	err := x.send(&offer{Response: http1.Response{Part: http1.More}, file: part})
	x.mu.Lock()
	defer x.mu.Unlock()
	for part.queued && !part.released {
		_ = x.writeError() // which has the loop abort at a deadline, and so release the part
		x.changed.Wait()
	}
	if err == nil && part.sent < part.size {
		return cmp.Or(x.writeError(), loop.ErrClosed)
	}
	return err
}
