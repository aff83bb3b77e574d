package http_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen/httpgen"
	"github.com/loopgen/loopgen/runtime/loop"
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func sortedValues[V any](m map[string]V) (values []V) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

func randomRequest(r *rand.Rand) string {
	switch r.IntN(20) {
	case 0:
		return pick(r, sortedValues(malformed)...).input
	case 1, 2:
		return pick(r, sortedValues(tolerated)...)
	}
	line := pick(r, "POST", "PUT", "HEAD") + " " + pick(r, "/echo", "/echo", "/later", "/blocking/echo", "/hook", "/hello", "/none", "//echo")
	fields := []string{pick(r, "A: b", "A: b", "Guard: refuse", "Guard: body", "Guard: clone", "Guard: await\r\nUser: ann", "Audit: y", expect100)}
	data := fmt.Sprint(r.Uint64(), xs(pick(r, 0, 0, 10, 200, 990, 70<<10)))
	if cut := r.IntN(len(data)); r.IntN(3) == 0 {
		return request(line, append(fields, chunked)...) + strings.TrimSuffix(chunks(data[:cut], data[cut:]), "\r\n") + pick(r, "\r\n", "Sum: 1\r\n\r\n")
	}
	return request(line, append(fields, sized(len(data)))...) + data
}

func TestAnySplitGivesTheSameResponses(t *testing.T) {
	simulate(t, func(w world) {
		awaits(w.Hooks)
		statuses := map[string]bool{}
		for seed := range uint64(150) {
			r, input := rand.New(rand.NewPCG(seed, 0)), ""
			for range 1 + r.IntN(6) {
				input += randomRequest(r)
			}
			switch at := r.IntN(len(input)); r.IntN(6) {
			case 0:
				input = input[:at]
			case 1:
				input = input[:at] + pick(r, "\r", "\n", " ", ":", "0") + input[at+1:]
			}
			dial := pick(r, w.web, w.web, w.web, w.tight)
			play := func(size func() int) string {
				c := dial()
				for rest := input; rest != ""; {
					n := min(size(), len(rest))
					c.Send(rest[:n])
					rest = rest[n:]
				}
				c.CloseWrite()
				w.Advance(10 * time.Second)
				if !c.Closed() {
					t.Fatalf("seed %d: still open", seed)
				}
				return dateField.ReplaceAllString(c.Output(), "")
			}
			whole := play(func() int { return len(input) })
			for _, most := range []int{3, 40} {
				equal(t, fmt.Sprint("seed ", seed), play(func() int { return 1 + r.IntN(most)*(1+len(input)/500) }), whole)
			}
			for _, response := range strings.Split(whole, "HTTP/1.1 ")[1:] {
				statuses[response[:3]] = true
			}
		}
		for _, status := range strings.Fields("100 200 307 400 401 404 405 413") {
			equal(t, "some response was a "+status, statuses[status], true)
		}
	})
}

// A sink takes a pending body.
type sink struct {
	data []byte
	done bool
}

func (s *sink) Body(data []byte, last bool) (bool, error) {
	s.data, s.done = append(s.data, data...), last
	return true, nil
}
func (*sink) Writable() {}
func (*sink) End(error) {}

// Bytes that the codec has seen are spoiled here until the last one comes, so
// looking at them again for each new byte would fail.
func TestNoByteIsScannedAgain(t *testing.T) {
	conn := spentConn(t)
	for name, x := range map[string]struct{ first, slow string }{
		"head":       {"", request("GET /"+xs(500), "A: "+xs(500), "B: c", " d")},
		"small body": {"", post("/", xs(500))},
		"chunk size": {withChunks(""), "1;" + xs(500) + "\r\n"},
		"trailers":   {withChunks("0\r\n"), "A: " + xs(500) + "\r\nB: c\r\n\r\n"},
	} {
		var c http1.Codec
		_ = c.OnOpen(conn)
		for in := []byte(x.first); len(in) > 0; {
			r, n, err := c.Decode(in, false)
			if in = in[n:]; err == nil {
				_ = httpgen.Attach(r, new(sink))
				httpgen.Pull(r)
			}
		}
		for size := 1; size < len(x.slow); size++ {
			in := []byte(x.slow[:size])
			if in[size-1] != '\n' { // which has its line parsed, once
				clear(in[:max(0, size-2)])
			}
			if _, n, err := c.Decode(in, false); n != 0 || err != nil {
				t.Fatalf("%s: %d, %v after %d bytes", name, n, err, size)
			}
		}
		if _, n, err := c.Decode([]byte(x.slow), false); n != len(x.slow) || err != nil && !errors.Is(err, loop.Drop) {
			t.Errorf("%s: %d, %v", name, n, err)
		}
	}
}

func allocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestABodyCostsMemoryInProportion(t *testing.T) {
	conn := spentConn(t)
	// feed sends a head and then a piece count times.
	feed := func(head, piece string, count int) {
		var c http1.Codec
		_ = c.OnOpen(conn)
		r, _, _ := c.Decode([]byte(head), false)
		if err := httpgen.Collect(conn, r, func(int) error { return nil }, 0); err != nil {
			t.Fatal(err)
		}
		for whole := []byte(piece); count > 0; count-- {
			for in := whole; len(in) > 0; {
				_, n, err := c.Decode(in, false)
				if in = in[n:]; n == 0 {
					t.Fatal(err)
				}
			}
		}
	}
	const size = 100 << 10
	for name, x := range map[string]struct {
		head, piece string
		count       int
	}{
		"a byte at a time":   {request("POST /", sized(size)), "x", size},
		"chunks of one byte": {withChunks(""), "1\r\nx\r\n", size},
		"only announced":     {request("POST /", sized(16<<20)), "x", 1},
	} {
		if n := allocatedBy(func() { feed(x.head, x.piece, x.count) }); n > 6*size {
			t.Errorf("%s: %d bytes allocated", name, n)
		}
	}
}
