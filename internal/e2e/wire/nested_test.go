package wire

import (
	"errors"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/wire/nested"
	"github.com/loopgen/loopgen/runtime/codec"
)

func TestMistakeInANestedSizeLeavesTheFrameSound(t *testing.T) {
	in := []byte{5, 3, 0, 10, 5, 42, 0x7e}
	_, n, err := new(nested.Codec).Decode(in, false)
	if bad, ok := errors.AsType[*nested.FrameError](err); !ok || n != len(in) || bad.Header.Serial != 42 {
		t.Errorf("got %d and %v", n, err)
	}
}

func TestSizeThatEndsBeforeAChecksumsRangeBegins(t *testing.T) {
	in := []byte{0, 1, 0, 42, 0x7e}
	if _, n, err := new(nested.Codec).Decode(in, false); n != len(in) || !errors.Is(err, codec.ErrNoise) {
		t.Errorf("got %d and %v", n, err)
	}
}
