package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

// Random changes must leave what a plain map has, and the sweeps must then free
// each key at its deadline, down to the last byte that was counted.
func TestAgainstAMap(t *testing.T) {
	type item struct {
		value    []byte
		deadline int64
	}
	s, err := NewStore(0)
	testkit.Must(t, err)
	r, model := rand.New(rand.NewPCG(1, 2)), map[string]item{}
	const span = 100
	begin := Now() + 1e9
	for i := range 50000 {
		key := fmt.Append(nil, r.IntN(2000))
		value := bytes.Repeat([]byte{byte(i)}, r.IntN(1<<r.IntN(12)))
		if r.IntN(4) == 0 {
			s.Put(key, value)
			model[string(key)] = item{value, Never}
			continue
		}
		slot := s.Lock(key)
		want, exists := model[string(key)]
		if slot.Exists() != exists || exists && !bytes.Equal(slot.Value(), want.value) || slot.Deadline() != want.deadline {
			t.Fatalf("step %d: key %s has %+v, want %+v", i, key, slot.entry, want)
		}
		switch n := r.IntN(4); {
		case n == 0:
			slot.Delete()
			delete(model, string(key))
		case n == 1 || !exists:
			slot.Set(key, value)
			model[string(key)] = item{value, want.deadline}
		default:
			want.deadline = begin + r.Int64N(span)
			slot.SetDeadline(want.deadline)
			model[string(key)] = want
		}
		slot.Unlock()
	}

	for now := begin; now <= begin+span; now++ {
		for i := range s.shards {
			for s.shards[i].sweep(now) {
			}
		}
		for key, item := range model {
			if item.deadline != Never && item.deadline < now {
				delete(model, key)
			}
		}
		if s.Len() != len(model) {
			t.Fatalf("%d keys are left after %d ms, want %d", s.Len(), now-begin, len(model))
		}
	}
	for key := range model {
		slot := s.Lock([]byte(key))
		slot.Delete()
		slot.Unlock()
	}
	if used, _ := s.Memory(); used != 0 {
		t.Errorf("an empty store counts %d bytes", used)
	}
}

func TestSmallValueFreesALargeBuffer(t *testing.T) {
	s, err := NewStore(0)
	testkit.Must(t, err)
	s.Put([]byte("k"), make([]byte, 1<<20))
	s.Put([]byte("k"), []byte("v"))
	if used, _ := s.Memory(); used > 2*entryCost {
		t.Errorf("one small key counts %d bytes", used)
	}
}
