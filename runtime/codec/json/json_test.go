package json_test

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/json"
	"github.com/loopgen/loopgen/runtime/loop"
)

var noConn loop.Conn[[]byte]

// kept holds on to its input, and has only pointer methods.
type kept struct{ text []byte }

func (k *kept) UnmarshalJSON(b []byte) error { k.text = b; return nil }
func (k *kept) MarshalJSON() ([]byte, error) { return k.text, nil }

type request struct {
	Name string
	Raw  stdjson.RawMessage
	Kept kept
}

func TestMessagesOwnTheirMemory(t *testing.T) {
	const text = `{"Name":"a","Raw":[1],"Kept":[2]}`
	for _, strict := range []bool{false, true} {
		var s json.Stage[request, request]
		s.DisallowUnknownFields = strict
		frame := []byte(text)
		msg, err := s.OnMessage(noConn, frame)
		testkit.Must(t, err)
		clear(frame)
		next, err := s.OnMessage(noConn, []byte(`{"Raw":[3],"Kept":[4]}`))
		testkit.Must(t, err)
		if got, err := s.OnWrite(msg); string(got) != text || next.Name != "" {
			t.Errorf("strict %v: the first is %s, %v, and the second has the name %q", strict, got, err, next.Name)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, strict := range []bool{false, true} {
		s := json.Decoder[*request]{DisallowUnknownFields: strict}
		for frame, want := range map[string]bool{
			" {} ": false, `{"Other":1}`: strict,
			"{": true, "{} {}": true, "{}}": true, `{"Name":1}`: true, " null\r": true,
		} {
			msg, err := s.OnMessage(noConn, []byte(frame))
			if _, refused := errors.AsType[*loop.DecodeError](err); refused != want || (msg == nil) != want {
				t.Errorf("strict %v: %q gave %v, %v", strict, frame, msg, err)
			}
		}
	}
	if frame, err := (json.Encoder[func()]{}).OnWrite(func() {}); err == nil {
		t.Errorf("a function was written as %s", frame)
	}
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{"null", "{\n\"a\": [1, \"\\n\", null]}", "1 2", "\"\xff\""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		var s json.Stage[any, any]
		msg, err := s.OnMessage(noConn, frame)
		s.DisallowUnknownFields = true
		if same, strictErr := s.OnMessage(noConn, frame); (err == nil) != (strictErr == nil) || !reflect.DeepEqual(msg, same) {
			t.Fatalf("%v, %v, but when strict %v, %v", msg, err, same, strictErr)
		}
		written, err := s.OnWrite(msg)
		testkit.Must(t, err)
		if again, err := s.OnMessage(noConn, written); err != nil || !reflect.DeepEqual(msg, again) || bytes.ContainsAny(written, "\r\n") {
			t.Fatalf("%v was written as %q, and read as %v, %v", msg, written, again, err)
		}
	})
}

// A handler that takes a Sum and a loop.Conn[Result] gets this stage.
func ExampleStage() {
	type Sum struct{ A, B int }
	type Result struct {
		Total int `json:"total"`
	}
	var stage json.Stage[Sum, Result]
	sum, _ := stage.OnMessage(loop.Conn[[]byte]{}, []byte(`{"a": 1, "b": 2}`))
	frame, _ := stage.OnWrite(Result{sum.A + sum.B})
	fmt.Printf("%s\n", frame)
	// Output: {"total":3}
}
