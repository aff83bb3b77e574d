package wire

import (
	"errors"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/wire/nested"
	"github.com/loopgen/loopgen/internal/e2e/wire/trailed"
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

func TestTrailerAfterAnAbsentValue(t *testing.T) {
	if _, n, err := new(trailed.Codec).Decode([]byte{0xaa, 0xff}, false); n != 0 || err != nil {
		t.Errorf("with no trailer yet, got %d and %v", n, err)
	}
	if _, _, err := new(trailed.Codec).Decode([]byte{0xaa, 0xff, 0}, false); !errors.Is(err, codec.ErrNoise) {
		t.Errorf("with a wrong trailer, got %v", err)
	}
}
