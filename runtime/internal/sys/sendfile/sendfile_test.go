package sendfile_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/sendfile"
)

const size = 2 << 20

// simulated is not sys.Host, so Send reads and writes for it.
type simulated struct{ sys.Host }

type fixture struct {
	kernel  sys.Kernel
	fd      int
	client  *testkit.Client
	file    *os.File
	content []byte
}

func each(t *testing.T, test func(*testing.T, fixture)) {
	for name, k := range map[string]sys.Kernel{"host": sys.Host{}, "simulated": simulated{}} {
		t.Run(name, func(t *testing.T) {
			f := fixture{kernel: k, content: make([]byte, size)}
			_, _ = rand.NewChaCha8([32]byte{}).Read(f.content)
			path := filepath.Join(t.TempDir(), "file")
			testkit.WriteFile(t, path, f.content)
			file, err := os.Open(path)
			testkit.Must(t, err)
			defer func() { _ = file.Close() }()
			o := &sys.Options{TCP: true, NoDelay: true, SendBuffer: 64 << 10}
			e, err := k.Listen("tcp", "127.0.0.1:0", sys.ListenOptions{}, o)
			testkit.Must(t, err)
			defer k.Close(e.FD, nil)
			f.file, f.client = file, testkit.Dial(t, e.Local)
			testkit.Eventually(t, "the client", func() bool {
				var errno syscall.Errno
				f.fd, _, errno = k.Accept(e.FD, o)
				return errno == 0
			})
			defer k.Close(f.fd, nil)
			test(t, f)
		})
	}
}

func (f fixture) send(offset, n int) (int, error) {
	return sendfile.Send(f.kernel, f.fd, f.file, int64(offset), n)
}

func TestARangeArrivesInShortWrites(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		const start, end = 7, size - 9
		sendfile.Prefetch(f.file, start, 2*size)
		for offset := start; offset < end; {
			var n int
			var err error
			testkit.Eventually(t, "room", func() bool {
				n, err = f.send(offset, end-offset)
				return !errors.Is(err, syscall.EAGAIN)
			})
			if err != nil || n == 0 || n == end-start {
				t.Fatalf("sent %d, error %v; want a short write", n, err)
			}
			got := make([]byte, n)
			_, err = io.ReadFull(f.client, got)
			testkit.Must(t, err)
			if !bytes.Equal(got, f.content[offset:min(offset+n, end)]) {
				t.Fatalf("wrong bytes at %d", offset)
			}
			offset += n
		}
		if position, err := f.file.Seek(0, io.SeekCurrent); position != 0 || err != nil {
			t.Errorf("the position is %d, error %v", position, err)
		}
	})
}

func TestTheFileEndsFirst(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for _, c := range []struct {
			offset, n, sent int
			err             error
		}{{0, 0, 0, nil}, {size - 3, 10, 3, nil}, {size, 7, 0, io.ErrUnexpectedEOF}, {size + 1, 7, 0, io.ErrUnexpectedEOF}} {
			if sent, err := f.send(c.offset, c.n); sent != c.sent || !errors.Is(err, c.err) {
				t.Errorf("%+v: sent %d, error %v", c, sent, err)
			}
		}
	})
}

func TestAFullSocketAndAReset(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		testkit.Eventually(t, "a full socket", func() bool {
			n, err := f.send(0, size)
			return n == 0 && err == error(syscall.EAGAIN) //nolint:errorlint // it must be bare
		})
		f.client.Reset()
		for range 2 { // the second raises SIGPIPE
			testkit.Eventually(t, "the reset", func() bool {
				_, err := f.send(0, size)
				return errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ENOTCONN)
			})
		}
	})
}

func TestAClosedFileFails(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		testkit.Must(t, f.file.Close())
		if n, err := f.send(0, size); n != 0 || err == nil {
			t.Errorf("sent %d, error %v", n, err)
		}
	})
}
