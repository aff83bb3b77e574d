//go:build interop

package http2_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

const summary = " %{response_code} %{http_version}"

func TestCurlChoosesAVersion(t *testing.T) {
	plain, secure := start(t, false), start(t, true)
	for name, c := range map[string]struct{ url, flag, want string }{
		"prior knowledge": {plain.url, "--http2-prior-knowledge", "HTTP/2.0 200 2"},
		"Upgrade: h2c":    {plain.url, "--http2", "HTTP/1.1 200 1.1"}, // RFC 9113 has dropped it
		"HTTP/1.1":        {plain.url, "--http1.1", "HTTP/1.1 200 1.1"},
		"ALPN":            {secure.url, "--http2", "HTTP/2.0 200 2"},
		"ALPN without h2": {secure.url, "--http1.1", "HTTP/1.1 200 1.1"},
		"no ALPN":         {secure.url, "--no-alpn", "HTTP/1.1 200 1.1"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Equal(t, rig.Curl(t, "", "--cacert", secure.caFile, c.flag, "-w", summary, c.url+"/version"), c.want)
		})
	}
	out := rig.Curl(t, "", "--http2", "-v", "--data-binary", "hello", "-w", summary, plain.url+"/echo")
	rig.Contains(t, out, "> Upgrade: h2c", "hello 200 1.1")
}

func TestCurl(t *testing.T) {
	large := lines(1_500_000) // 18 MB
	withAndWithoutTLS(t, func(t *testing.T, s site) {
		usual := []string{"--http2-prior-knowledge", "-w", summary}
		if s.secure {
			usual = []string{"--http2", "--cacert", s.caFile, "-w", summary}
		}
		curl := func(t *testing.T, input, path string, args ...string) string {
			t.Helper()
			return rig.Curl(t, input, slices.Concat(usual, args, []string{s.url + path})...)
		}
		known, unknown := []string{"--data-binary", "@-"}, []string{"-X", "POST", "-T", "-"}

		for length, upload := range map[string][]string{"known": known, "unknown": unknown} {
			t.Run("upload of "+length+" length", func(t *testing.T) {
				rig.Equal(t, curl(t, large, "/echo", upload...), large+" 200 2")
				rig.Equal(t, curl(t, large, "/sum", upload...), fmt.Sprintf("%x 200 2", sha256.Sum256([]byte(large))))
			})
			t.Run("refused upload of "+length+" length", func(t *testing.T) {
				for path, want := range map[string]int{"/guarded": 401, "/small": 413, "/none": 404} {
					out := curl(t, large, path, append(upload, "-w", "%{response_code} %{size_upload}", "-o", tempFile(t, ""))...)
					var status, sent int
					_, err := fmt.Sscan(out, &status, &sent)
					testkit.Must(t, err)
					if status != want || sent > len(large)/2 {
						t.Errorf("%s: got %d after %d bytes, want an early %d", path, status, sent, want)
					}
				}
			})
		}
		t.Run("Expect", func(t *testing.T) {
			expect := append(known, "-H", "Expect: 100-continue", "--expect100-timeout", "600", "-D", "-")
			rig.Contains(t, curl(t, "hello", "/echo", expect...), "HTTP/2 100 \r\n\r\nHTTP/2 200 \r\n", "hello 200 2")
		})
		t.Run("download", func(t *testing.T) {
			rig.Equal(t, curl(t, "", "/lines?n=1500000"), large+" 200 2")
			head := tempFile(t, "")
			rig.Equal(t, curl(t, "", "/lines?n=100000", "--compressed", "-D", head), lines(100_000)+" 200 2")
			rig.Contains(t, string(testkit.ReadFile(t, head)), "content-encoding: gzip\r\n", "\r\n\r\nlines: 100000\r\n")
		})
		t.Run("HEAD", func(t *testing.T) {
			rig.Contains(t, curl(t, "", "/", "--head"), "content-length: 12\r\n", "\r\n\r\n 200 2")
		})
		t.Run("errors", func(t *testing.T) {
			rig.Equal(t, curl(t, "", "/none"), "Not Found\n 404 2")
			rig.Contains(t, curl(t, "", "/echo", "-D", "-"), "allow: POST\r\n", " 405 2")
		})
		t.Run("large head", func(t *testing.T) {
			rig.Contains(t, curl(t, "", "/", "-H", "Large: "+strings.Repeat("~", 50_000)), " 431 2")
		})
	})
}
