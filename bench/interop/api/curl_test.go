//go:build interop

package api_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

// start runs examples/api, and returns its URL.
func start(t *testing.T) (*testkit.Process, string) {
	p := rig.Example(t, "api")
	return p, "http://" + p.Addr("api").String()
}

func TestCurl(t *testing.T) {
	_, url := start(t)
	const summary = " %{response_code} %{num_connects}\n"
	large, saved := strings.Repeat("0123456789abcdef", 200_000), filepath.Join(t.TempDir(), "body")
	body := func(t *testing.T) string {
		b, err := os.ReadFile(saved)
		testkit.Must(t, err)
		return string(b)
	}
	var lines strings.Builder
	for i := range 1_000_000 {
		fmt.Fprintln(&lines, "line", i+1)
	}

	t.Run("keep-alive", func(t *testing.T) {
		rig.Equal(t, rig.Curl(t, "", "-w", summary, url+"/plaintext", url+"/other", url+"/download?lines=1", url+"/json"),
			"Hello, World! 200 1\n"+`{"error":"Not Found"}`+" 404 0\nline 1\n 200 0\n"+`{"message":"Hello, World!"} 200 0`+"\n")
	})
	t.Run("HTTP 1.0", func(t *testing.T) {
		rig.Equal(t, rig.Curl(t, "", "--http1.0", "-w", summary, url+"/plaintext", url+"/plaintext"), strings.Repeat("Hello, World! 200 1\n", 2))
		rig.Equal(t, rig.Curl(t, "", "--http1.0", "--raw", url+"/download"), lines.String())
	})
	t.Run("chunked upload", func(t *testing.T) {
		rig.Contains(t, rig.Curl(t, large, "-v", "-X", "POST", "-T", "-", "-H", "Expect:", "-o", saved, url+"/echo"), "> Transfer-Encoding: chunked", "< HTTP/1.1 200 OK")
		rig.Equal(t, body(t), large)
	})
	t.Run("Expect", func(t *testing.T) {
		upload := []string{"-H", "Expect: 100-continue", "--expect100-timeout", "600", "--data-binary", "@-"}
		rig.Contains(t, rig.Curl(t, large, append(upload, "-D", "-", "-o", saved, url+"/echo")...), "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n")
		rig.Equal(t, body(t), large)
		rig.Equal(t, rig.Curl(t, large, append(upload, "-w", " %{response_code} %{size_upload}", url+"/notes")...), `{"error":"Unauthorized"} 401 0`)
	})
	t.Run("HEAD", func(t *testing.T) {
		out := rig.Curl(t, "", "--head", "-w", summary, url+"/plaintext", url+"/download", url+"/plaintext")
		rig.Contains(t, out, "Content-Length: 13\r\n\r\n 200 1\n", `filename="lines.txt"`, "Content-Length: 13\r\n\r\n 200 0\n")
	})
	t.Run("download", func(t *testing.T) {
		rig.Contains(t, rig.Curl(t, "", "-D", "-", "-o", saved, url+"/download"), "Transfer-Encoding: chunked\r\n")
		rig.Equal(t, body(t), lines.String())
	})
	t.Run("notes", func(t *testing.T) {
		rig.Equal(t, rig.Curl(t, "", "-w", summary, "--oauth2-bearer", "demo", "--json", `{"text": "hello"}`, url+"/notes"), `{"id":"1","text":"hello"} 201 1`+"\n")
	})
}
