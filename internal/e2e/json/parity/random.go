package parity

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Names are those that random types give their members, and that mutants have as keys.
var Names = []string{"A", "B", "C", "K", "S", "a", "b", "k", "\u212a", "\u017f", "é", "É", "-", "<&>", "a b", "a_name_of_sixteen", "a_name_of_sixteen_", "V"}

func text(r *rand.Rand) string {
	var b strings.Builder
	for range r.IntN(5) {
		b.WriteString(Pick(r, "a", "plain text", "12", `"`, `\`, "/", "<", ">", "&", "\n", "\b", "\x00", "\x1f", "\x7f", " !#", "é", "\u2028", "\u2029", "\ufffd", "😀", "\xff", "\xe2\x80"))
	}
	if r.IntN(50) == 0 {
		return strings.Repeat(b.String(), 100)
	}
	return b.String()
}

func float(r *rand.Rand) float64 {
	if r.IntN(60) == 0 {
		return Pick(r, math.NaN(), math.Inf(-1))
	}
	return Pick(r, 0, math.Copysign(0, -1), 1e-6, 1e-7, 1e21, 1e20, 5e-324, 1e-10, float64(r.IntN(2000)-1000)/8, float64(r.Int64()>>r.IntN(64))/100,
		r.NormFloat64()*math.Pow10(r.IntN(60)-30))
}

// fill gives v a random value.
func fill(r *rand.Rand, v reflect.Value, depth int) {
	if v.Kind() != reflect.Struct && !v.CanSet() || depth < 0 || r.IntN(8) == 0 {
		return
	}
	if v.CanSet() && fillKnown(r, v.Addr().Interface()) {
		return
	}
	bits := Pick(r, r.Uint64(), r.Uint64()>>r.IntN(64), r.Uint64N(200), uint64(math.Pow10(r.IntN(19)))-r.Uint64N(2), 1<<63)
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(bits%2 == 0)
	case v.CanInt():
		v.SetInt(int64(bits))
	case v.CanUint():
		v.SetUint(bits)
	case v.CanFloat():
		v.SetFloat(float(r))
	case kind == reflect.String:
		v.SetString(text(r))
	default:
		fillParts(r, v, depth)
	}
}

func fillKnown(r *rand.Rand, pointer any) bool {
	switch p := pointer.(type) {
	case *time.Time:
		*p = time.Unix(r.Int64N(26e10), Pick(r, 0, 5e8, r.Int64N(1e9))).In(Pick(r, time.UTC, time.FixedZone("", 3600)))
	case *json.Number:
		*p = Pick[json.Number](r, "1", "-0", "2.50", "1E+400", "12", "3", "4", "5", "6", "01")
	case *json.RawMessage:
		*p = json.RawMessage(Pick(r, literals...))
	case *any:
		*p = Pick[any](r, text(r), float(r), true, 1, uint8(2), []any{nil, "<"}, map[string]any{"b": 1.5, "a": nil}, (*int)(nil), &struct{ A int }{1})
	default:
		return false
	}
	return true
}

func fillParts(r *rand.Rand, v reflect.Value, depth int) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		fill(r, v.Elem(), depth-1)
	case reflect.Slice:
		n := Pick(r, 0, 1, 2, 2, depth)
		v.Set(reflect.MakeSlice(t, n, n))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(r, v.Index(i), depth-2)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range r.IntN(4) {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			fill(r, key, 1)
			fill(r, value, depth-2)
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			fill(r, v.Field(i), depth)
		}
	case reflect.Interface:
		if held := reflect.ValueOf(Pick[any](r, time.Time{}, time.Unix(1, 0).UTC(), (*time.Time)(nil))); held.Type().Implements(t) {
			v.Set(held)
		}
	}
}

var literals = []string{
	"null", "null", "null", "true", "false", "0", "-0", "1", "-1", "127", "128", "-129", "256", "65536", "4294967296", "1.0", "1e2", "0.1", "-2.5E-3", "1e39", "1e400",
	"0.30000000000000004", "9007199254740993", "9223372036854775807", "9223372036854775808", "-9223372036854775808", "18446744073709551615", "18446744073709551616",
	`""`, `"a"`, `"1"`, `"-1"`, `"+1"`, `"01"`, `"300"`, `"1.5"`, `"null"`, `"true"`, `"\"a\""`, `"\u0031"`, `"YQ=="`, `"YQ"`, `"Y\nQ=="`, `"2024-02-29T01:02:03.5+01:00"`,
	`"\ud83d\ude00 \u00e9\/\t"`, `"::1"`, "[]", "[ ]", "[null]", "[1, 2, 3, 4, 5]", `["a"]`, "[[]]", "[{}]", "[{},{},{}]", "{}", "{ }", `{"1":1}`, `{"A":null,"a":2}`,
}

var token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^"{}\[\],:]+|.`)

// mutate returns text with a few changes, most of which leave it well formed.
func mutate(r *rand.Rand, text, other []byte) []byte {
	if len(text) > 2 && len(other) > 2 && r.IntN(3) == 0 { // every member twice
		text = slices.Concat(other[:len(other)-1], []byte(","), text[1:])
	}
	tokens := token.FindAllString(string(text), -1)
	for range 1 + r.IntN(3) {
		i := r.IntN(len(tokens))
		switch isKey := i+1 < len(tokens) && tokens[i+1] == ":"; {
		case isKey:
			name := `"` + Pick(r, Names...) + `"`
			tokens[i] = Pick(r, name, strings.ToLower(tokens[i]), strings.ToUpper(tokens[i]), `"\u0041"`, `"-1"`, `"+1"`, `"300"`,
				Pick(r, name, tokens[i])+":"+Pick(r, literals...)+","+tokens[i])
		case tokens[i] == "," || tokens[i] == ":" || tokens[i] == "]" || tokens[i] == "}":
			tokens[i] = Pick(r, " ", "\r\n\t", "") + tokens[i] + Pick(r, " ", "\n  ")
		default:
			tokens = slices.Replace(tokens, i, endOfValue(tokens, i), Pick(r, literals...))
		}
	}
	mutant := []byte(strings.Join(tokens, ""))
	if r.IntN(4) == 0 {
		i := r.IntN(len(mutant))
		noise := Pick(r, "", "", `"`, `\`, ",", ":", "0", "-", ".", "e", "}", "]", "\x00", "\n", "\xff", `\ud800`, `\u12`, "nul")
		mutant = slices.Replace(bytes.Clone(mutant), i, Pick(r, i, i+1, len(mutant)), []byte(noise)...)
	}
	return mutant
}

func endOfValue(tokens []string, i int) int {
	for depth := 0; i < len(tokens); {
		switch strings.TrimSpace(tokens[i]) {
		case "{", "[":
			depth++
		case "}", "]":
			depth--
		}
		if i++; depth <= 0 {
			break
		}
	}
	return i
}
