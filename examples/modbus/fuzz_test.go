package main

import (
	"maps"
	"slices"
	"testing"

	"github.com/loopgen/loopgen/examples/modbus/modbus"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
)

func FuzzCodecs(f *testing.F) {
	var seeds []string
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		for _, e := range scripts[name] {
			seeds = append(seeds, frame(e.request), frame(e.response))
		}
	}
	codectest.Fuzz(f, seeds, withHeader,
		codectest.NewDirection(new(modbus.ClientCodec).Encode, modbus.Codec{}, modbus.MaxFrame),
		codectest.NewDirection(new(modbus.Codec).Encode, modbus.ClientCodec{}, modbus.MaxFrame))
}
