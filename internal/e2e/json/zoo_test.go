package json

import (
	stdjson "encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/json/parity"
	"github.com/loopgen/loopgen/internal/e2e/json/zoo"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/gen/jsongen"
)

var (
	zooCode = parity.Of(readZooJSON, writeZooJSON)
	scalars = parity.Of(readScalarsJSON, writeScalarsJSON)
	trees   = parity.Of(readTreeJSON, writeTreeJSON)
)

func TestTheZoo(t *testing.T) { checkTheZoo(t, 10) }

func TestTheZoo_Slow(t *testing.T) { checkTheZoo(t, 60) }

func checkTheZoo(t *testing.T, rounds int) {
	parity.Of(readOrderJSON, writeOrderJSON).Check(t, *seed, rounds)
	parity.Of(readTagsJSON, writeTagsJSON).Check(t, *seed, rounds)
	parity.Of(readHoldersJSON, writeHoldersJSON).Check(t, *seed, rounds)
	parity.Of(readMethodsJSON, writeMethodsJSON).Check(t, *seed, rounds)
	parity.Of(readEmbeddingJSON, writeEmbeddingJSON).Check(t, *seed, rounds)
	scalars.Check(t, *seed, rounds)
	trees.Check(t, *seed, rounds)
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"order":` + string(orderText(f)) + `}`))
	for _, text := range []string{
		`{"scalars":{"Bool":true,"Int":-1,"Int8":127,"Uint64":18446744073709551615,"Float32":1e-7,"Float64":0.25,"String":"\ud83d\ude00é\n"}}`,
		`{"scalars":{"Bytes":"YQ==","Number":1e3,"Time":"2024-02-29T01:02:03Z","Any":{"a":[1,null,"b",false]}}}`,
		`{"tags":{"-":1,"\u212a":2,"STRAßE":3,"a_name_of_more_than_sixteen_bytes":4,"pair":[1,2,3],"id":"5","ratio":"0.5","text":"\"a\""}}`,
		`{"holders":{"Grid":[[1,null]],"Grid":[[]],"ByID":{"-1":""},"ByLevel":{"1":true},"Hidden":[{"B":{"1":{"C":""}}}],"List":{"Next":{"N":1}}}}`,
		`{"methods":{"ByValue":[ ],"InMap":{"a":1},"Level":"2","Shout":"a","Words":null,"Letters":"YQ==","Raw": { },"Addr":"::1"}}`,
		`{"embedding":{"Tie":1,"Won":2,"Only":3,"Promoted":4,"Shallow":""},"tree":{"kids":[{"by_name":{"":{"nest":[[]]}}}]}}`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(zooCode.CheckRead)
}

func FuzzWrite(f *testing.F) {
	f.Add("a<\u2028\xff", uint64(1), "1e3")
	f.Add("plain text, and long", math.Float64bits(3.25), "")
	f.Fuzz(func(t *testing.T, text string, bits uint64, number string) {
		scalars.CheckWrite(t, &zoo.Scalars{String: text, Bytes: []byte(text), Int: int(bits), Uint64: bits, Float64: math.Float64frombits(bits)})
		scalars.CheckWrite(t, &zoo.Scalars{Float32: math.Float32frombits(uint32(bits)), Float64: float64(int64(bits)) / 1000})
		scalars.CheckWrite(t, &zoo.Scalars{Number: stdjson.Number(number)})
		zooCode.CheckWrite(t, &zoo.Zoo{Tags: &zoo.Tags{Text: text}})
	})
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	long := strings.Repeat("é", 60)
	for text, want := range map[string]string{
		``:                            "the text ends too soon (at offset 0)",
		`[]`:                          "must be an object, not an array (at offset 0)",
		`{order:1}`:                   "expected a key in double quotes, found 'o' (at offset 1)",
		"\uFEFF" + `{"order":true}`:   "order: must be an object, not a boolean (at offset 12)",
		`{"order":{"id":1,}}`:         "order: expected a key in double quotes, found '}' (at offset 17)",
		`{"order":{"id":1.5}}`:        "order.id: must be an integer from -9223372036854775808 to 9223372036854775807 (at offset 15)",
		`{"order":{"note":"a`:         "order.note: the text ends too soon (at offset 19)",
		"{\"order\":{\"note\":\"\n":   `order.note: expected an escape, found '\n' (at offset 18)`,
		`{"order":{"tags":["],",1]}}`: "order.tags[1]: must be a string, not a number (at offset 23)",
		`{"other":[0,{"a":tru}]}`:     "other[1].a: expected true, found '}' (at offset 20)",

		`{"scalars":{"uint16":65536}}`:     "scalars.uint16: must be an integer from 0 to 65535 (at offset 21)",
		`{"scalars":{"Float32":1e39}}`:     "scalars.Float32: is too large a number (at offset 22)",
		`{"scalars":{"Bytes":"a"}}`:        "scalars.Bytes: must be a string in base64 (at offset 20)",
		`{"scalars":{"Time":"today"}}`:     "scalars.Time: must be a time such as 2006-01-02T15:04:05Z (at offset 19)",
		`{"tags":{"id":5}}`:                "tags.id: must be a string that holds an integer (at offset 14)",
		`{"holders":{"ByID":{"x":""}}}`:    "holders.ByID.x: the key must be an integer from -128 to 127 (at offset 24)",
		`{"methods":{"Level":"high"}}`:     "methods.Level: is not a level (at offset 20)",
		`{"embedding":{"Only":""}}`:        "embedding.Only: must be an integer, not a string (at offset 21)",
		`{"holders":{"List":{"Next":[]}}}`: "holders.List.Next: must be an object, not an array (at offset 27)",

		`{"tree":{"by_name":{"` + long + `":1}}}`: "tree.by_name." + long[:100] + "…: must be an object, not a number (at offset 143)",
	} {
		if _, err := zooCode.Unmarshal([]byte(text), false); err == nil || err.Error() != want {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestDepthHasALimit(t *testing.T) {
	for _, member := range []string{`"tree":{"nest":`, `"scalars":{"Any":`, `"methods":{"Raw":`, `"other":{"":`} {
		nested := func(depth int) []byte {
			return []byte("{" + member + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + "}}")
		}
		_, err := zooCode.Unmarshal(nested(jsongen.MaxDepth), false)
		testkit.Must(t, err)
		for _, depth := range []int{jsongen.MaxDepth + 1, 1 << 20} {
			_, err := zooCode.Unmarshal(nested(depth), false)
			if err == nil || !strings.Contains(err.Error(), "is nested more than 1000 deep") || len(err.Error()) > 500 {
				t.Errorf("%s %d deep gave %v", member, depth, err)
			}
		}
	}
}

func TestACycleFailsAndADeepValueDoesNot(t *testing.T) {
	byPointer, bySlice, byMap := new(zoo.Tree), &zoo.Tree{Kids: make([]zoo.Tree, 2)}, &zoo.Tree{ByName: map[string]zoo.Tree{}}
	byPointer.Next = byPointer
	bySlice.Kids[0], bySlice.Kids[1] = *bySlice, *bySlice
	byMap.ByName["a"], byMap.ByName["b"] = *byMap, *byMap
	for _, cycle := range []*zoo.Tree{byPointer, bySlice, byMap} {
		if text, err := trees.Marshal(cycle); text != nil || err == nil || !strings.Contains(err.Error(), "cycle") {
			t.Errorf("a cycle gave %d bytes and %v", len(text), err)
		}
	}
	deep := new(zoo.Tree)
	for range 3 * jsongen.MaxDepth {
		deep = &zoo.Tree{Next: deep}
	}
	if trees.CheckWrite(t, deep) == nil {
		t.Error("a deep value was not written")
	}
}
