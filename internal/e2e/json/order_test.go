package json

import (
	stdjson "encoding/json"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/json/zoo"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/gen/jsongen"
)

func readOrder(t testing.TB, text []byte) (o zoo.Order) {
	r := jsongen.NewReader(text)
	readOrderJSON(&r, &o)
	if err := r.End(); err != nil {
		t.Fatal(err)
	}
	return o
}

func writeOrder(o zoo.Order) {
	w := jsongen.NewWriter()
	o.Total = total(&o)
	writeOrderJSON(w, "", &o)
	w.Release()
}

func TestAnOrderAllocatesOnlyWhatItKeeps(t *testing.T) {
	text := orderText(t)
	if n := testing.AllocsPerRun(100, func() { readOrder(t, text) }); n > 3 {
		t.Errorf("reading takes %v allocations, and not one for the strings and one for each slice", n)
	}
	w, o := jsongen.NewWriter(), readOrder(t, text)
	if n := testing.AllocsPerRun(100, func() { local := o; writeOrderJSON(w, "", &local) }); n > 0 {
		t.Errorf("writing takes %v allocations", n)
	}
}

func BenchmarkOrder(b *testing.B) {
	text := orderText(b)
	o := readOrder(b, text)
	var members map[string]any
	testkit.Must(b, stdjson.Unmarshal(text, &members))
	sorted, err := stdjson.MarshalIndent(members, "", "  ")
	testkit.Must(b, err)
	run := func(name string, f func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f()
			}
		})
	}
	run("read", func() { readOrder(b, text) })
	run("read_sorted_and_indented", func() { readOrder(b, sorted) })
	run("write", func() { writeOrder(o) })
	run("both", func() { writeOrder(readOrder(b, text)) })
	run("both_by_encoding_json", func() {
		var o zoo.Order
		_ = stdjson.Unmarshal(text, &o) // as it did above
		o.Total = total(&o)
		_, _ = stdjson.Marshal(&o)
	})
}
