package reply

import (
	"testing"
	"unsafe"
)

type node struct {
	Next   *node
	Lists  [1][]node
	Values map[string][]byte
	shared []byte
}

func TestWhatADecodedMessageWeighs(t *testing.T) {
	const large, one = 1 << 20, int(unsafe.Sizeof(node{}))
	deep := node{Values: map[string][]byte{"a": make([]byte, large)}}
	for range 100 {
		deep = node{Next: &node{Lists: [1][]node{{deep}}}}
	}
	cycle := make([]node, 2)
	cycle[0].Lists[0], cycle[1].Lists[0], cycle[1].Next = cycle, cycle, &cycle[1]
	for name, c := range map[string]struct {
		msg         node
		least, most int
	}{
		"deep":    {deep, large + 200*one, large + 210*one},
		"shared":  {node{shared: make([]byte, large)}, one, one},
		"a cycle": {cycle[0], 3 * one, 100 * one},
	} {
		if got := weighDecoded(&c.msg); got < c.least || got > c.most {
			t.Errorf("%s: got %d, want %d to %d", name, got, c.least, c.most)
		}
	}
}
