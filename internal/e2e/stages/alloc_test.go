//go:build !race

package stages_test

import "testing"

func TestWhatAStageAllocates(t *testing.T) {
	for _, k := range costs {
		t.Run(k.name, func(t *testing.T) {
			if got := testing.AllocsPerRun(50, k.start(t)) / depth; got > k.allocations+0.2 {
				t.Errorf("%v allocations for a request, want %v", got, k.allocations)
			}
		})
	}
}
