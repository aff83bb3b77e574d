package rig

import (
	"strings"
	"testing"
)

// Equal reports a difference without printing all of a long text.
func Equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.300q (%d bytes), want %.300q (%d bytes)", got, len(got), want, len(want))
	}
}

// Contains reports each part that got lacks.
func Contains(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in %.2000q", part, got)
		}
	}
}
