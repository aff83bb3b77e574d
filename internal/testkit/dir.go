package testkit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// Dir is t.TempDir for Go source: an empty directory, with no symbolic link in its
// path, that is the same each time the test runs. The build cache knows a package
// by its directory, so in a new one all would be compiled and vetted again.
func Dir(t testing.TB) string {
	t.Helper()
	temp, err := filepath.EvalSymlinks(os.TempDir())
	Must(t, err)
	parent := filepath.Join(temp, fmt.Sprint("loopgen-test-", os.Getuid()))
	name := sha256.Sum256([]byte(t.Name()))
	for n := 0; ; n++ { // an earlier call or another process may hold a slot
		if slot := filepath.Join(parent, fmt.Sprintf("%x-%d", name[:6], n)); claim(t, slot) {
			dir := filepath.Join(slot, "files")
			Must(t, os.RemoveAll(dir)) // left by a test that was killed
			Must(t, os.Mkdir(dir, 0o777))
			t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
			return dir
		}
	}
}

// claim locks a directory until the test ends, and reports whether it was free.
func claim(t testing.TB, dir string) bool {
	t.Helper()
	Must(t, os.MkdirAll(dir, 0o700))
	lock, err := os.Open(dir)
	Must(t, err)
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		_ = lock.Close()
		return false
	}
	t.Cleanup(func() { _ = lock.Close() })
	Must(t, err)
	return true
}
