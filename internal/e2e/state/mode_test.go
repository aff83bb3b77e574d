package state_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/listeners/stream"
	"github.com/loopgen/loopgen/internal/e2e/state/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

const dialVariable = "LOOPGEN_TEST_DIAL"

// TestMain is also the client that runs as another user.
func TestMain(m *testing.M) {
	if path := os.Getenv(dialVariable); path != "" {
		_, err := net.Dial("unix", path)
		fmt.Println("dialed:", err)
		return
	}
	syscall.Umask(0o022)
	m.Run()
}

// publicDir is short enough for a socket's path, and any user can enter it.
func publicDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "mode") //nolint:usetesting // that of t.TempDir is private
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	testkit.Must(t, os.Chmod(dir, 0o755))
	return dir
}

func serverAt(t *testing.T, address string) *fixture.Server {
	t.Helper()
	config := newScript(t, nil).config()
	config.Addr = address
	return build(t, config)
}

func expectMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	testkit.Must(t, err)
	if info.Mode().Perm() != want {
		t.Errorf("the mode is %v, want %v", info.Mode(), want)
	}
}

func TestModeOverAStaleSocket(t *testing.T) {
	path := filepath.Join(publicDir(t), "s")
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	testkit.Must(t, err)
	stale.SetUnlinkOnClose(false)
	mentions(t, serverAt(t, "unix://"+path).Start(), "address already in use")
	expectMode(t, path, 0o755) // a live socket is left as it is
	testkit.Must(t, stale.Close())

	srv := serverAt(t, "unix://"+path)
	testkit.Must(t, srv.Start())
	expectMode(t, path, 0o606)
	c := testkit.Dial(t, srv.Addr())
	c.Send("hi\n")
	c.Expect("hi\n")
	testkit.Must(t, srv.Shutdown(t.Context()))
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file is left: %v", err)
	}
}

func TestModeOfAnAddressThatIsBoundLater(t *testing.T) {
	srv, path := serverAt(t, "127.0.0.1:0"), filepath.Join(publicDir(t), "s")
	testkit.Start(t, srv)
	_, err := srv.Bind("unix://" + path)
	testkit.Must(t, err)
	expectMode(t, path, 0o606)
}

func TestModeLeavesAnInheritedSocketAlone(t *testing.T) {
	path := filepath.Join(publicDir(t), "s")
	owner, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	testkit.Must(t, err)
	defer func() { _ = owner.Close() }()
	file, err := owner.File()
	testkit.Must(t, err)
	defer func() { _ = file.Close() }()
	fd, err := syscall.Dup(int(file.Fd()))
	testkit.Must(t, err)
	testkit.Start(t, serverAt(t, fmt.Sprint("fd://", fd)))
	expectMode(t, path, 0o755)
}

func TestModeRefusesAnAbstractSocket(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has abstract sockets")
	}
	mentions(t, serverAt(t, "unix://@"+publicDir(t)).Start(), "an abstract socket has no file")
}

func TestAnotherUserConnectsOnlyWithTheMode(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a client as another user")
	}
	dir := publicDir(t)
	self, err := os.Executable()
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(dir+"/client", testkit.ReadFile(t, self), 0o755))
	testkit.Start(t, serverAt(t, "unix://"+dir+"/with"))
	plain, err := stream.New(stream.Config{PlainAddr: "unix://" + dir + "/without", Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, plain)

	for name, want := range map[string]string{"with": "dialed: <nil>", "without": "permission denied"} {
		cmd := exec.CommandContext(t.Context(), dir+"/client")
		cmd.Dir, cmd.Env = dir, []string{dialVariable + "=" + dir + "/" + name}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		out, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s a mode: %v, %s", name, err, out)
		}
	}
}
