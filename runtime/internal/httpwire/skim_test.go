package httpwire

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

const manyFields = "Host: example.com:80\r\nA-Name-Of-Over-Thirty-Two-Letters-09azAZ: and a value of over thirty-two bytes\r\n" +
	"Content-Length: 0\r\nExpect:\r\nTrailer: x\r\nA: \xff\r\nConnection: close\r\nx:\r\n\r\n"

func TestFindFieldsOnEveryPlatform(t *testing.T) {
	check := func(in []byte, begin int32) {
		got, want := found{next: begin}, found{next: begin}
		findFields(in, &got)
		if findFieldsByWord(in, &want); got != want {
			t.Fatalf("%q from %d: got %+v, want %+v", in, begin, got, want)
		}
	}
	in, second := []byte(manyFields), int32(strings.Index(manyFields, "Expect"))
	for at, was := range in {
		for b := range 256 {
			in[at] = byte(b)
			for _, end := range [...]int{at + 1, min(at+3, len(in)), len(in)} {
				check(in[:end], 0)
				check(in[:end], min(second, int32(end)))
			}
		}
		in[at] = was
	}
}

// A head that comes a byte at a time is read by the scanner alone.
func TestSkimmingChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := []string{"GET /a/b%41?c=d HTTP/1.1", "POST //a/./b HTTP/1.1", "GET / HTTP/1.1", "GET /? HTTP/1.1", "GET /a?b HTTP/1.0"}
	const marks = " \t\r\n:/.?%H1\x00\x7f\xff"
	for range 20_000 {
		in := []byte(lines[random.IntN(len(lines))] + "\r\n" + manyFields)
		for range random.IntN(3) {
			in[random.IntN(1+random.IntN(len(in)))] = marks[random.IntN(len(marks))]
		}
		var skimmed, scanned Conn
		var got, want httpmsg.Head
		gotWhole, gotErr := skimmed.ReadHead(&got, in)
		var whole bool
		var err error
		for n := 1; n <= len(in) && !whole && err == nil; n++ {
			whole, err = scanned.ReadHead(&want, in[:n])
		}
		if gotWhole != whole || gotErr != err || err == nil && (!reflect.DeepEqual(got, want) || skimmed.traits != scanned.traits) { //nolint:errorlint // the same one
			t.Fatalf("%q: got %+v and %v, want %+v and %v", in, got, gotErr, want, err)
		}
	}
}

func TestAppendPlainIsAppendFinal(t *testing.T) {
	now, plain := time.Unix(1e9, 0), 0
	for i := range 200 {
		now = now.Add(90 * time.Millisecond)
		kinds := []string{"", "text/html", "text/html", "image/png", "a\r\nb: c", strings.Repeat("x", 200)}
		r := httpmsg.Response{Status: i % 2 * 200, ContentType: kinds[i%len(kinds)], Body: bytes.Repeat([]byte("b"), i)}
		var quick, usual Conn
		var p Plan
		if err := usual.Plan(&p, &r); err != nil {
			t.Fatal(err)
		}
		want, _ := usual.AppendFinal([]byte("before"), &p, &r, now)
		got := quick.AppendPlain([]byte("before"), &r, now)
		if got == nil {
			continue
		}
		if plain++; !bytes.Equal(got, want) || !quick.Complete() {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if plain < 100 {
		t.Errorf("only %d responses were plain", plain)
	}
}
