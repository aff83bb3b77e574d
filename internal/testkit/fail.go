package testkit

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// A doomed test is one that is meant to fail.
type doomed struct {
	testing.TB
	message string
}

func (d *doomed) Fatal(args ...any)                 { d.message = fmt.Sprint(args...); runtime.Goexit() }
func (d *doomed) Fatalf(format string, args ...any) { d.Fatal(fmt.Sprintf(format, args...)) }

// MustFail fails unless test ends in a Fatal whose message holds want.
func MustFail(t *testing.T, want string, test func(testing.TB)) {
	t.Helper()
	d, done := &doomed{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(d)
	}()
	<-done
	if !strings.Contains(d.message, want) {
		t.Errorf("failed with %q, want %q", d.message, want)
	}
}
