package httpwire

import (
	"bytes"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

const manyFields = "Host: a-name-of-over-thirty-two-bytes.example.com:80\r\nConnection: keep-alive\r\n" +
	"A-Name-Of-Over-Thirty-Two-Letters-09azAZ: a\r\nA_b: a value that does not end within sixty-four bytes of the line's start\r\n" +
	"Content-Length: 0\r\nExpect:\r\nTrailer: x\r\nA: \xff\r\nconnection: close\r\nx:\r\n\r\n"

var heads = []string{
	"GET /a/path/of/over/thirty-two/bytes/b.c?and=a%20query&of=over-thirty-two-bytes HTTP/1.1\r\n" + manyFields,
	"DELETE / HTTP/1.1\r\nhost: a\r\nconnection: keep-alive\r\n\r\n",
	"POST //a/./b%41 HTTP/1.1\r\nA: b\r\n c\r\nHost: \r\nHost: a\r\n\r\n",
	"PUT /? HTTP/1.1\r\nConnection: keep-alive\r\n a\r\n\r\n",
	"PATCH /a?b HTTP/1.0\r\nHost: a\r\n b\r\n\r\n",
}

// eachSearch runs f with each that the machine has.
func eachSearch(t *testing.T, f func(*testing.T)) {
	if hasVectors {
		t.Run("vector", f)
		hasVectors = false
		defer func() { hasVectors = true }()
	}
	t.Run("word", f)
}

// checkSkimming compares in with the same a byte at a time, which the scanner alone reads.
func checkSkimming(t *testing.T, in []byte, cut int) {
	t.Helper()
	var skimmed, scanned Conn
	var got, want httpmsg.Head
	gotWhole, gotErr := skimmed.ReadHead(&got, in[:cut])
	if gotWhole && int(got.Fields.End) > cut {
		t.Fatalf("%q: read past %d bytes", in, cut)
	}
	if !gotWhole && gotErr == nil {
		gotWhole, gotErr = skimmed.ReadHead(&got, in)
	}
	var whole bool
	var err error
	for n := 1; n <= len(in) && !whole && err == nil; n++ {
		whole, err = scanned.ReadHead(&want, in[:n])
	}
	if gotWhole != whole || gotErr != err || err == nil && (!reflect.DeepEqual(got, want) || skimmed != scanned && !whole || skimmed.traits != scanned.traits) { //nolint:errorlint // the same one
		t.Fatalf("%q, cut at %d: got %+v and %v, want %+v and %v", in, cut, got, gotErr, want, err)
	}
}

func TestSkimmingChangesNothing(t *testing.T) {
	eachSearch(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		const marks = " \t\r\n:/.?%H1\x00\x7f\xff"
		for range 20_000 {
			in := []byte(heads[random.IntN(len(heads))])
			for range random.IntN(3) {
				in[random.IntN(len(in))] = marks[random.IntN(len(marks))]
			}
			checkSkimming(t, in, min(len(in), random.IntN(2*len(in))))
		}
	})
}

func TestSkimmingEachByteInEachPlace(t *testing.T) {
	eachSearch(t, func(t *testing.T) {
		in := []byte("GET /a/b?c HTTP/1.1\r\nHost: ab\r\nConnection: keep-alive\r\nAb: c\r\n\r\n")
		for at, was := range in {
			for b := range 256 {
				in[at] = byte(b)
				checkSkimming(t, in, len(in))
			}
			in[at] = was
		}
	})
}

// Falling back on the scanner would pass the tests above.
func TestAnOrdinaryHeadIsSkimmedWhole(t *testing.T) {
	eachSearch(t, func(t *testing.T) {
		page := guardedPage(t)
		in := append(page[:0], "GET /a/path/of/over/thirty-two/bytes?b=%20 HTTP/1.1\r\nHost: a\r\nConnection: keep-alive\r\nContent-Length: 2\r\nA: "+strings.Repeat("b", 99)+"\r\n\r\n"...)
		var h httpmsg.Head
		if whole, err := new(Conn).skim(&h, in); !whole || err != nil || h.Length != 2 {
			t.Errorf("got %v and %v, with %+v", whole, err, h)
		}
	})
}

func TestSkimmingStaysInThePage(t *testing.T) {
	page := guardedPage(t)
	for _, head := range heads {
		for n := range len(head) + 1 {
			for gap := range 34 {
				in := append(page[len(page)-gap-n:][:0], head[:n]...)
				checkSkimming(t, in, n)
			}
			checkSkimming(t, append(page[:0], head[:n]...), n)
		}
	}
}

// guardedPage returns one whose neighbors cannot be read.
func guardedPage(t *testing.T) []byte {
	t.Helper()
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	page := pages[size : 2*size : 2*size]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return page
}

func FuzzSkimming(f *testing.F) {
	for _, head := range heads {
		f.Add([]byte(head), uint16(len(head)))
	}
	f.Fuzz(func(t *testing.T, in []byte, cut uint16) { checkSkimming(t, in, min(len(in), int(cut))) })
}

func TestAppendPlainIsAppendFinal(t *testing.T) {
	now, plain := time.Unix(1e9, 0), 0
	for i := range 1200 {
		now = now.Add(90 * time.Millisecond)
		kinds := []string{"", "text/html", "text/html", "image/png", "a\r\nb: c", strings.Repeat("x", 200)}
		r := httpmsg.Response{Status: i % 2 * 200, ContentType: kinds[i%len(kinds)], Body: bytes.Repeat([]byte("b"), i)}
		var usual Conn
		var p Plan
		if err := usual.Plan(&p, &r); err != nil {
			t.Fatal(err)
		}
		want, _ := usual.AppendFinal([]byte("before"), &p, &r, now)
		got := AppendPlain([]byte("before"), &r, now.Unix())
		if got == nil {
			continue
		}
		if plain++; !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if plain < 600 {
		t.Errorf("only %d responses were plain", plain)
	}
}
