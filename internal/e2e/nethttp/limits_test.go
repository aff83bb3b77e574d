package nethttp_test

import (
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/nethttp/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestHandlersPastTheLimitAreRefused(t *testing.T) {
	begun, proceed := make(chan struct{}, 2*limit), make(chan struct{})
	r := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		begun <- struct{}{}
		<-proceed
		say(w, "done")
	})
	var peers []peer
	for range limit {
		peers = append(peers, dial(t, r.PlainAddr(), get("/")))
		testkit.Receive(t, "a handler to begin", begun)
	}
	extra := dial(t, r.PlainAddr(), get("/")+get("/loop"))
	expect(t, extra.response(), 503, "Service Unavailable\n")
	expect(t, extra.response(), 200, "on the loop")
	r.log.Await(t, "blocking.net_http")
	close(proceed)
	for _, p := range peers {
		expect(t, p.response(), 200, "done")
	}
	extra.Send(get("/"))
	expect(t, extra.response(), 200, "done")
}

func TestAFullTaskQueueLosesNothing(t *testing.T) {
	refs := make(chan loop.Ref[http1.Response], 1)
	r := serveHooks(t, fixture.Hooks{
		Request: func(c fixture.Conn, _ http1.Request) { refs <- c.Ref() },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ref := <-refs
			// jam holds up the loop, with its queue full, while the next step is asked for.
			jam := func() {
				held, release := make(chan struct{}), make(chan struct{})
				for ref.Do(func(fixture.Conn) { close(held); <-release }) != nil {
					runtime.Gosched()
				}
				for <-held; !errors.Is(ref.Do(func(fixture.Conn) {}), loop.ErrFull); {
				}
				time.AfterFunc(10*time.Millisecond, func() { close(release) })
			}
			jam()
			body, _ := io.ReadAll(r.Body)
			jam()
			say(w, string(body))
			jam()
			say(w, "end")
		}),
	})
	expect(t, r.do("POST", "/", strings.NewReader(long)), 200, long+"end")
}

// heapBound is far below each transfer, and has room for the client too.
const heapBound = 4 << 20

// noise repeats a block whose length no buffer shares.
type noise struct {
	block  []byte
	offset int
}

func newNoise(size int64) io.Reader {
	block := make([]byte, 100_003)
	_, _ = rand.NewChaCha8([32]byte{}).Read(block)
	return io.LimitReader(&noise{block: block}, size)
}

func (n *noise) Read(p []byte) (int, error) {
	copied := copy(p, n.block[n.offset:])
	n.offset = (n.offset + copied) % len(n.block)
	return copied, nil
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// A transfer is noise that a slow side reads.
type transfer struct{ size, baseline int64 }

// sip reads with pauses, in which an unchecked sender would fill the heap.
func (x transfer) sip(t *testing.T, r io.Reader) {
	want, got := crc32.NewIEEE(), crc32.NewIEEE()
	for range 4 {
		time.Sleep(100 * time.Millisecond)
		if grown := liveHeap() - x.baseline; grown > heapBound {
			t.Errorf("the heap has grown by %d bytes", grown)
		}
		_, _ = io.CopyN(got, r, x.size/4) // a short one shows in the sum
	}
	_, _ = io.Copy(want, newNoise(x.size))
	if extra, err := io.Copy(io.Discard, r); extra > 0 || err != nil || got.Sum32() != want.Sum32() {
		t.Errorf("the sum is %x, want %x; then came %d bytes and %v", got.Sum32(), want.Sum32(), extra, err)
	}
}

func TestUploadToASlowHandler(t *testing.T) {
	x := transfer{200 << 20, liveHeap()}
	r := serve(t, func(_ http.ResponseWriter, r *http.Request) { x.sip(t, r.Body) })
	expect(t, r.do("POST", "/", newNoise(x.size)), 200, "")
}

func TestDownloadToASlowClient(t *testing.T) {
	x := transfer{200 << 20, liveHeap()}
	r := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, newNoise(x.size)) })
	x.sip(t, r.do("GET", "/", nil).Body)
}

func TestEchoOverTLSToASlowClient(t *testing.T) {
	x := transfer{32 << 20, liveHeap()}
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.Copy(w, r.Body)
	})
	response, err := r.client.Post("https://"+r.SecureAddr().String(), "", newNoise(x.size))
	testkit.Must(t, err)
	x.sip(t, response.Body)
}

func TestOneWriteMayBeOverMaxWriteBuffer(t *testing.T) {
	const size = 40 << 20
	r := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) })
	if n, err := io.Copy(io.Discard, r.do("GET", "/", nil).Body); n != size || err != nil {
		t.Errorf("read %d bytes, and then: %v", n, err)
	}
}

func TestMaxBytesReader(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 1000)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](readAll(w, r)); tooLarge {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		}
	})
	expect(t, r.do("POST", "/", strings.NewReader(long[:1000])), 200, "")
	expect(t, r.do("POST", "/", strings.NewReader(long[:1001])), 413, "")
	response := dial(t, r.PlainAddr(), post("/", "Content-Length: 1000000000000")+long).response()
	if expect(t, response, 413, ""); !response.Close {
		t.Error("the server means to read the rest")
	}
}

func TestAResponseAheadOfItsBodySaysClose(t *testing.T) {
	r := serve(t, func(w http.ResponseWriter, _ *http.Request) { flush(w) })
	response := dial(t, r.PlainAddr(), post("/", "Transfer-Encoding: chunked")).response()
	if expect(t, response, 200, ""); !response.Close {
		t.Error("the client would send its next request into a closed connection")
	}
}
