package app

import (
	"bufio"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/runtime/looptest"
)

type set struct {
	addr     net.Addr
	patterns []string
}

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

var wildcard = regexp.MustCompile(`\{\w+(\.\.\.)?\}`)

func randomRequest(r *rand.Rand, patterns []string) string {
	segment := func(string) string {
		return pick(r, "a", "a", "a", "b", "b", "%61", "c%2Fd", "c%2fd", "é", "%C3%A9", ".a", "z", "x%20y", "{w0}", "%2F", "%2e%2E", "%25")
	}
	path := ""
	if p := pick(r, patterns...); r.IntN(3) > 0 { // near a pattern
		path = wildcard.ReplaceAllStringFunc(strings.TrimSuffix(p[strings.IndexByte(p, '/'):], "{$}"), segment)
		if r.IntN(2) == 0 {
			path = strings.TrimSuffix(path, "/")
		}
	}
	for path == "" || r.IntN(4) == 0 {
		path += "/" + pick(r, segment(""), segment(""), segment(""), "", "", ".", "..")
	}
	host := pick(r, "a.example", "a.example:80", "b.example", "A.example", "other", "[::1]:80", "[::1]", "a.example:", "a.example:1:2", "")
	if r.IntN(10) == 0 {
		path = "http://b.example:8" + path
	}
	return fmt.Sprintf("%s %s%s HTTP/1.1\r\nHost: %s\r\n\r\n", pick(r, "GET", "GET", "HEAD", "POST", "PUT", "BREW"), path, pick(r, "", "", "?", "?q=/../é"), host)
}

// sameLocation keeps the escapes that were sent. ServeMux escapes them again in a
// path that it only cleans, and undoes them in one that it adds a slash to.
func sameLocation(sent, ours, theirs string) bool {
	if !strings.Contains(sent, "%") || theirs == "" {
		return ours == theirs
	}
	their, query, hasQuery := strings.Cut(theirs, "?")
	want := path.Clean(sent)
	if want != "/" && strings.HasSuffix(their, "/") {
		want += "/"
	}
	if hasQuery {
		want += "?" + query
	}
	return ours == want
}

func TestAgainstServeMux(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, seen := looptest.Start(t, New, Config{Threads: 1, Logger: slog.New(slog.DiscardHandler)}), map[int]int{}
		for seed, s := range sets(n.Server) {
			mux := http.NewServeMux()
			for i, p := range s.patterns {
				mux.HandleFunc(p, func(w http.ResponseWriter, r *http.Request) {
					w.Header().Set("Route", describe(i%3, r.Pattern, r.PathValue))
				})
			}
			c, r := n.DialTo(s.addr), rand.New(rand.NewPCG(uint64(seed), 1))
			for range 400 + 3*len(s.patterns) {
				text := randomRequest(r, s.patterns)
				request, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
				if err != nil {
					t.Fatal(err)
				}
				want := httptest.NewRecorder()
				mux.ServeHTTP(want, request)
				c.Send(text)
				got, err := http.ReadResponse(bufio.NewReader(strings.NewReader(c.Output())), request)
				if err != nil {
					t.Fatalf("%q: %v", text, err)
				}
				ours, theirs := got.Header.Get, want.Header().Get
				if got.StatusCode != want.Code || ours("Route") != theirs("Route") || ours("Allow") != theirs("Allow") ||
					!sameLocation(request.URL.EscapedPath(), ours("Location"), theirs("Location")) {
					t.Fatalf("%q\npatterns: %q\n got: %d %v\nwant: %d %v", text, s.patterns[:min(30, len(s.patterns))], got.StatusCode, got.Header, want.Code, want.Header())
				}
				seen[want.Code]++
			}
		}
		for _, status := range []int{200, 307, 404, 405} {
			if seen[status] < 16*len(sets(n.Server)) {
				t.Errorf("too few of status %d: %v", status, seen)
			}
		}
	})
}
