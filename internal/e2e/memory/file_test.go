package memory_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/memory/roomy"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// newFile returns a page of letters that do not repeat, with no extension to tell its type.
func newFile(t *testing.T, size int) (path, content string) {
	t.Helper()
	data := make([]byte, size)
	for i := range data {
		data[i] = 'a' + byte(rand.N(26))
	}
	copy(data, "<html>")
	path = filepath.Join(t.TempDir(), "page")
	testkit.WriteFile(t, path, data)
	return path, string(data)
}

// withFile returns a handler that gives use the open file, and the errors of that.
func withFile(path string, use func(http.ResponseWriter, *os.File) error) (http.HandlerFunc, <-chan error) {
	results := make(chan error, 16)
	return func(w http.ResponseWriter, _ *http.Request) {
		file, err := os.Open(path)
		if err == nil {
			err = errors.Join(use(w, file), file.Close())
		}
		results <- err
	}, results
}

func copyAll(w http.ResponseWriter, file *os.File) error {
	_, err := io.Copy(w, file)
	return err
}

func TestServeFile(t *testing.T) {
	path, content := newFile(t, 9*mib+7)
	s, log := startRoomy(t, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })
	for name, p := range map[string]*testkit.Client{"plain": testkit.Dial(t, s.LoggedAddr()), "TLS": dialTLS(t, s.SecureWebAddr())} {
		in := bufio.NewReader(p)
		p.Send("HEAD /std/ HTTP/1.1\r\nHost: a\r\n\r\n" + get("/std/") + get("/std/", "Range: bytes=1000-5000999") + get("/ping"))
		head, err := http.ReadResponse(in, &http.Request{Method: http.MethodHead})
		if err != nil || head.ContentLength != int64(len(content)) {
			t.Fatalf("%s: HEAD got %v, %v", name, head, err)
		}
		expectResponse(t, in, 200, content)
		expectResponse(t, in, 206, content[1000:5001000])
		expectResponse(t, in, 200, "pong")
	}
	log.Await(t, fmt.Sprint("bytes=", len(content)))
	log.Await(t, "bytes=5000000")

	staged := testkit.Dial(t, s.StagedAddr())
	staged.Send(get("/std/"))
	expectResponse(t, staged, 200, strings.ToUpper(content))
}

func TestCopyFromAFile(t *testing.T) {
	path, content := newFile(t, 5*mib)
	for _, c := range []struct {
		name, want string
		use        func(http.ResponseWriter, *os.File) error
		err        error
	}{
		{"whole", content, copyAll, nil},
		{"among writes, from its position", "<html>" + content[10:100010] + "|" + content[100010:] + "|", func(w http.ResponseWriter, file *os.File) error {
			_, a := io.WriteString(w, "<html>")
			_, b := file.Seek(10, io.SeekStart)
			_, c := io.CopyN(w, file, 100000)
			_, d := io.WriteString(w, "|")
			e := copyAll(w, file)
			_, f := io.WriteString(w, "|")
			return errors.Join(a, b, c, d, e, f, copyAll(w, file))
		}, nil},
		{"less than was asked", content, func(w http.ResponseWriter, file *os.File) error {
			_, err := io.CopyN(w, file, 6*mib)
			return err
		}, io.EOF},
		{"past the Content-Length", content[:mib], func(w http.ResponseWriter, file *os.File) error {
			w.Header().Set("Content-Length", strconv.Itoa(mib))
			return copyAll(w, file)
		}, http.ErrContentLength},
		{"through a Read of its own", strings.ToUpper(content), func(w http.ResponseWriter, file *os.File) error {
			_, err := io.CopyN(w, upperFile{file}, 5*mib)
			return err
		}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			std, results := withFile(path, c.use)
			s, _ := startRoomy(t, std)
			for _, request := range []string{get("/std/"), "GET /std/ HTTP/1.0\r\n\r\n"} {
				p := testkit.Dial(t, s.WebAddr())
				p.Send(request)
				if kind := expectResponse(t, p, 200, c.want).Header.Get("Content-Type"); !strings.HasPrefix(kind, "text/html") {
					t.Errorf("the type was sniffed as %q", kind)
				}
				if err := testkit.Receive(t, "the route's result", results); !errors.Is(err, c.err) {
					t.Errorf("the copy returned %v, want %v", err, c.err)
				}
			}
		})
	}
}

type upperFile struct{ *os.File }

func (f upperFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	return copy(p, bytes.ToUpper(p[:n])), err
}

func TestCopyFromFilesWithNoTrueSize(t *testing.T) {
	t.Run("pipe", func(t *testing.T) {
		r, w, err := os.Pipe()
		testkit.Must(t, err)
		go func() {
			_, _ = io.WriteString(w, filler(mib)) // the client sees what is missing
			_ = w.Close()
		}()
		s, _ := startRoomy(t, func(w http.ResponseWriter, _ *http.Request) { _ = errors.Join(copyAll(w, r), r.Close()) })
		p := testkit.Dial(t, s.WebAddr())
		p.Send(get("/std/"))
		expectResponse(t, p, 200, filler(mib))
	})
	t.Run("proc", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("needs /proc")
		}
		std, _ := withFile("/proc/version", copyAll)
		s, _ := startRoomy(t, std)
		p := testkit.Dial(t, s.WebAddr())
		p.Send(get("/std/"))
		expectResponse(t, p, 200, string(testkit.ReadFile(t, "/proc/version")))
	})
}

// Linux queues the file's own pages on the socket. So a change to the file after the
// route has returned reaches the client only if the process never copied the bytes.
func TestFileIsNotCopiedThroughTheProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("depends on how Linux sends files")
	}
	for name, use := range map[string]func(http.ResponseWriter, *os.File) error{
		"Copy": copyAll,
		"ServeContent": func(w http.ResponseWriter, file *os.File) error {
			http.ServeContent(w, &http.Request{Method: http.MethodGet}, "page", time.Time{}, file)
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			const size = 40 * kib // which fits the socket's buffers
			path, content := newFile(t, size)
			std, results := withFile(path, use)
			s, _ := startRoomy(t, std)
			p := testkit.Dial(t, s.WebAddr())
			p.Send(get("/std/"))
			testkit.Must(t, testkit.Receive(t, "the route's result", results))

			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			testkit.Must(t, err)
			_, err = file.WriteAt([]byte(zeros(size-kib)), kib)
			testkit.Must(t, errors.Join(err, file.Close()))
			expectResponse(t, p, 200, content[:kib]+zeros(size-kib))
		})
	}
}

func TestFileThatWaitsForItsPeer(t *testing.T) {
	type scene struct {
		*looptest.Network[*roomy.Server]
		peer          *looptest.Peer
		path, content string
	}
	for _, c := range []struct {
		name  string
		then  func(*testing.T, scene)
		fails bool
	}{
		{"reads", func(t *testing.T, s scene) {
			s.peer.Unstall()
			expectResponse(t, output(s.peer), 200, s.content)
		}, false},
		{"shrinks beyond the part in hand", func(t *testing.T, s scene) {
			testkit.Must(t, os.Truncate(s.path, 5*mib))
			s.peer.Unstall()
			expectResponse(t, output(s.peer), 200, s.content[:5*mib])
		}, false},
		{"shrinks within it", func(t *testing.T, s scene) {
			testkit.Must(t, os.Truncate(s.path, mib))
			s.peer.Unstall()
			if !s.peer.Aborted() {
				t.Error("a chunk that was cut short did not end in a reset")
			}
		}, true},
		{"resets", func(_ *testing.T, s scene) { s.peer.Reset() }, true},
		{"misses the deadline", func(_ *testing.T, s scene) { s.Advance(time.Minute) }, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			path, content := newFile(t, 6*mib)
			synctest.Test(t, func(t *testing.T) {
				std, results := withFile(path, func(w http.ResponseWriter, file *os.File) error {
					testkit.Must(t, http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Minute)))
					return copyAll(w, file)
				})
				n := looptest.Start(t, roomy.New, roomyConfig(testkit.NewLog(t), std))
				p := n.Dial()
				p.Stall()
				p.Send(get("/std/"))
				if len(results) > 0 {
					t.Fatal("the route returned while the loop had its file")
				}
				c.then(t, scene{n, p, path, content})
				synctest.Wait()
				if len(results) == 0 {
					t.Fatal("the route has not returned")
				}
				if err := <-results; (err != nil) != c.fails {
					t.Errorf("the copy returned %v", err)
				}
			})
		})
	}
}

func TestPeerResetsInTheMidstOfAFile(t *testing.T) {
	path, _ := newFile(t, kib)
	testkit.Must(t, os.Truncate(path, 1<<30)) // sparse, and more than any socket's buffers take
	std, results := withFile(path, copyAll)
	s, _ := startRoomy(t, std)
	p := testkit.Dial(t, s.WebAddr())
	p.Send(get("/std/"))
	_, err := io.CopyN(io.Discard, p, mib)
	testkit.Must(t, err)
	p.Reset()
	if testkit.Receive(t, "the route's result", results) == nil {
		t.Error("the copy returned no error")
	}
}
