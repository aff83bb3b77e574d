package generate_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
)

const echoServer = gotype.Module + "/generated/echo"

func TestAnEchoServerImportsOnlyTheCore(t *testing.T) {
	t.Setenv("GOOS", "linux")
	var got []string
	for path := range strings.FieldsSeq(testkit.Go(t, "", "list", "-deps", echoServer)) {
		if name, ok := strings.CutPrefix(path, gotype.Module+"/runtime/"); ok {
			got = append(got, name)
		}
	}
	slices.Sort(got)
	want := strings.Fields(`codec/internal/framing codec/line gen gen/bind internal/buffer internal/conn internal/executor
		internal/opaque internal/poll internal/server internal/supervisor internal/sys internal/verdict loop program`)
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// These are methods of an internal package, which the compiler is ready to leave as calls.
func TestTheScopeIsInlinedOnAMessagesPath(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-m", echoServer).CombinedOutput()
	testkit.Must(t, err)
	for _, method := range []string{"More", "AtEOF", "Buffer", "Commit", "Admit"} {
		if !strings.Contains(string(out), "inlining call to conn.(*Scope)."+method+"\n") {
			t.Errorf("%s is a call", method)
		}
	}
}

func TestOnlyCodecHTTPLinksHTTP2(t *testing.T) {
	for fixture, want := range map[string]bool{"http/fixture": false, "stages/fixture": false, "http2/fixture": true} {
		imports := testkit.Go(t, "", "list", "-deps", gotype.Module+"/internal/e2e/"+fixture)
		for _, path := range []string{"/h2wire\n", "/h2conn\n", "\ngolang.org/x/net/http2/hpack\n"} { // net/http has a copy of its own
			if strings.Contains(imports, path) != want {
				t.Errorf("%s imports %s: %t", fixture, strings.TrimSpace(path), !want)
			}
		}
	}
}
