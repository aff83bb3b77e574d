package json_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/runtime/codec/json"
	"github.com/loopgen/loopgen/runtime/loop"
)

func TestBlankFramesAreSkipped(t *testing.T) {
	for _, frame := range []string{"", " \t\r", "\uFEFF"} {
		if _, err := new(json.Decoder[request]).OnMessage(noConn, []byte(frame)); !errors.Is(err, loop.Drop) {
			t.Errorf("%q gave %v", frame, err)
		}
	}
}

func TestTextArrivesUnchanged(t *testing.T) {
	for frame, want := range map[string]string{
		"\uFEFF\"a\"":       "a",
		`"\ud83d\uDE00"`:    "😀",
		`"\\ud83d \u00e9"`:  `\ud83d é`,
		`"\ufffd\ud7ff\"u"`: "\ufffd\ud7ff\"u",
	} {
		if got, err := new(json.Decoder[string]).OnMessage(noConn, []byte(frame)); got != want || err != nil {
			t.Errorf("%q gave %q, %v", frame, got, err)
		}
	}
}

func TestTextThatWouldChangeIsRefused(t *testing.T) {
	for frame, want := range map[string]string{
		"\"caf\xe9\"":          "not UTF-8: byte 0xe9 (at offset 4)",
		"\uFEFF\"\ufffd\xc3\"": "not UTF-8: byte 0xc3 (at offset 7)",
		"\xff\xfe\"\x00\"\x00": "not UTF-8",
		`"\ud83d"`:             `\ud83d is half of a surrogate pair (at offset 1)`,
		`"\\\uDE00\ud83d"`:     `\uDE00 is half of a surrogate pair (at offset 3)`,
		`"\ud83d\u0041"`:       `\ud83d is half of a surrogate pair (at offset 1)`,
		`"\ud83d\ude00\ude00"`: `\ude00 is half of a surrogate pair (at offset 13)`,
		`"\ud8`:                "invalid escape (at offset 1)",
		`"\`:                   "invalid escape (at offset 1)",
	} {
		_, err := new(json.Decoder[string]).OnMessage(noConn, []byte(frame))
		if _, refused := errors.AsType[*loop.DecodeError](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", frame, err, want)
		}
	}
}
