//go:build interop

package http2_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
)

func TestH2load(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, s site) {
		body := lines(30_000)
		for name, c := range map[string]struct {
			requests, each int // and the bytes of each response
			path, flags    string
		}{
			"many connections":      {20_000, 12, "/", "-c 100 -m 10"},
			"more than max_streams": {20_000, 12, "/", "-c 2 -m 1000"},
			"net/http's handlers":   {5000, 8, "/version", "-c 4 -m 100"},
			"no header table":       {2000, 12, "/", "-m 10 --header-table-size=0 --encoder-header-table-size=0"},
			"uploads":               {200, len(body), "/echo", "-c 2 -m 50 -d " + tempFile(t, body)},
			"streamed uploads":      {200, 64, "/sum", "-c 2 -m 50 -d " + tempFile(t, body)},
			"small windows":         {100, len(body), "/lines?n=30000", "-c 2 -m 25 -w 12 -W 16 -H accept-encoding:identity"},
		} {
			t.Run(name, func(t *testing.T) {
				args := append(strings.Fields(c.flags), "-n", fmt.Sprint(c.requests), s.url+c.path)
				rig.Contains(t, rig.Output(t, "", "h2load", args...), "Application protocol: h2",
					fmt.Sprintf(" %d succeeded, 0 failed", c.requests), fmt.Sprintf(" %d 2xx", c.requests), fmt.Sprintf("(%d) data", c.requests*c.each))
			})
		}
	})
}

func TestNghttp(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, s site) {
		body := lines(30_000)
		upload, sum := tempFile(t, body), fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
		for name, c := range map[string]struct {
			args       []string
			path, want string
		}{
			"priorities":         {nil, "/version", "HTTP/2.0"},
			"padding":            {[]string{"--padding=255", "-d", upload}, "/echo", body},
			"CONTINUATION":       {[]string{"--continuation"}, "/version", "HTTP/2.0"},
			"a window of a byte": {[]string{"--window-bits=1"}, "/lines?n=100", lines(100)},
			"a table that moves": {[]string{"-c", "0", "-c", "512", "--multiply=3"}, "/", strings.Repeat("<p>ready</p>", 3)},
			"no length":          {[]string{"--no-content-length", "-d", upload}, "/echo", body},
			"Expect":             {[]string{"--expect-continue", "-d", upload}, "/sum", sum},
			"a trailer":          {[]string{"--trailer", "note: !", "-d", upload}, "/sum", sum + "!"},
		} {
			t.Run(name, func(t *testing.T) {
				rig.Equal(t, rig.Output(t, "", "nghttp", append(c.args, "--no-verify-peer", s.url+c.path)...), c.want)
			})
		}
	})
}
