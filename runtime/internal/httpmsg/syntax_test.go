package httpmsg

import "testing"

func TestEqualFold(t *testing.T) {
	lower := func(b byte) byte {
		if 'A' <= b && b <= 'Z' {
			return b + 'a' - 'A'
		}
		return b
	}
	for pair := range 1 << 16 {
		x, y := byte(pair), byte(pair>>8)
		if got := EqualFold([]byte{x}, string([]byte{y})); got != (lower(x) == lower(y)) {
			t.Fatalf("EqualFold(%q, %q) = %v", x, y, got)
		}
	}
}
