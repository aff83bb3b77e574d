package wiregen

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func TestWords(t *testing.T) {
	var memory []int16
	for n := range 20 {
		words, want := make([]int16, n), []byte("x")
		for i := range words {
			words[i] = int16(i*0x1234 + 1)
			want = binary.BigEndian.AppendUint16(want, uint16(words[i]))
		}
		got := AppendWords([]byte("x"), words)
		if back := ReadWords(&memory, got[1:]); !bytes.Equal(got, want) || !slices.Equal(back, words) {
			t.Errorf("%v was written as %x, and read as %v", words, got, back)
		}
	}
}

// The lists of one message never share an item, however each came by its memory, and little is kept.
func TestMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var memory []int
	for range 300 {
		memory = memory[:0]
		var lists [][]int
		for id := range random.IntN(8) {
			n := random.IntN(1 << random.IntN(12))
			var list []int
			switch random.IntN(3) {
			case 0:
				list = Take(&memory, n)
			case 1:
				list = Keep(&memory, append(memory[len(memory):], make([]int, n)...))
			default:
				item := New(&memory)
				if *item != 0 {
					t.Fatalf("a new item is %d", *item)
				}
				list, n = unsafe.Slice(item, 1), 1
			}
			if len(list) != n || cap(list) != n {
				t.Fatalf("got %d items with room for %d, want %d", len(list), cap(list), n)
			}
			for i := range list {
				list[i] = id + 1
			}
			lists = append(lists, list)
		}
		for id, list := range lists {
			if slices.ContainsFunc(list, func(item int) bool { return item != id+1 }) {
				t.Fatalf("list %d was overwritten", id)
			}
		}
		if !keepable[int](cap(memory)) {
			t.Fatalf("%d items are kept", cap(memory))
		}
	}
}
