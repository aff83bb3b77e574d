// Package rig starts the programs of an interop test, on loopback.
package rig

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

// Need fails the test unless each is a program on PATH or an absolute path that
// exists. A skip would let a machine without them pass.
func Need(t testing.TB, needs ...string) {
	t.Helper()
	for _, need := range needs {
		var err error
		if filepath.IsAbs(need) {
			_, err = os.Stat(need)
		} else {
			_, err = exec.LookPath(need)
		}
		if err != nil {
			t.Fatalf("%v: .ci/run names the Debian package that has it", err)
		}
	}
}

// Example builds examples/name and runs it until the end of the test, with its
// only listener on a free port. The process's Addr gives that port.
func Example(t testing.TB, name string, args ...string) *testkit.Process {
	t.Helper()
	program := testkit.Build(t, exampleDir(t, name))
	return testkit.Run(t, program, append([]string{"-listen", "127.0.0.1:0"}, args...)...)
}

func exampleDir(t testing.TB, name string) string {
	root := strings.TrimSpace(Output(t, "", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/loopgen/loopgen"))
	return filepath.Join(root, "examples", name)
}

// Redis runs a redis-server on addr until the end of the test. It saves nothing,
// unless args say otherwise.
func Redis(t testing.TB, addr *net.TCPAddr, args ...string) *testkit.Process {
	t.Helper()
	Need(t, "redis-server")
	usual := []string{"--bind", addr.IP.String(), "--port", strconv.Itoa(addr.Port), "--dir", t.TempDir(), "--save", "", "--appendonly", "no"}
	redis := testkit.Run(t, "redis-server", append(usual, args...)...)
	redis.Log.Await(t, "Ready to accept connections")
	return redis
}

// FreeAddr returns a loopback address for a program that cannot choose its own
// port. Wait for that program's own word that it listens: the port is not held.
func FreeAddr(t testing.TB) *net.TCPAddr {
	t.Helper()
	probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testkit.Must(t, err)
	testkit.Must(t, probe.Close())
	return probe.Addr().(*net.TCPAddr)
}

// Output runs a program on input, and returns its standard output and error
// together. It must succeed.
func Output(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	Need(t, program)
	ctx, cancel := context.WithTimeout(t.Context(), 2*testkit.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%.200s: %v\n%.5000s", cmd, err, out)
	}
	return string(out)
}

// Curl ignores the machine's configuration and proxies.
func Curl(t testing.TB, input string, args ...string) string {
	t.Helper()
	return Output(t, input, "curl", append([]string{"--disable", "--noproxy", "*", "--silent", "--show-error"}, args...)...)
}

// Tool builds a tool of bench/go.mod, or finds it in Go's cache, and returns its path.
func Tool(t testing.TB, name string) string {
	t.Helper()
	return strings.TrimSpace(testkit.Go(t, ".", "tool", "-n", name))
}

// Isolate gives cmd an empty home, and of the user's variables only PATH.
func Isolate(t testing.TB, cmd *exec.Cmd) {
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LC_ALL=C.UTF-8"}
}
