package zoo

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// The types in this file have the methods that encoding/json looks for. The test of
// random types builds on them too.

// ByValue has JSON methods, and pads what it writes.
type ByValue struct{ N int }

func (b ByValue) MarshalJSON() ([]byte, error) {
	if b.N == 7 {
		return []byte("{"), nil
	}
	return []byte(` [ "<", ` + strconv.Itoa(b.N) + " ]\n"), nil
}

func (b *ByValue) UnmarshalJSON(text []byte) error {
	b.N += len(text)
	return nil
}

// ByPointer is written by its method only where it has an address, and keeps its input.
type ByPointer struct{ Kept []byte }

func (b *ByPointer) MarshalJSON() ([]byte, error) { return json.Marshal(len(b.Kept)) }

func (b *ByPointer) UnmarshalJSON(text []byte) error {
	if string(text) == "false" {
		return errors.New("cannot be false")
	}
	b.Kept = text
	return nil
}

// Level is an integer with a text.
type Level int8

func (l Level) MarshalText() ([]byte, error) {
	if l == 7 {
		return nil, errors.New("there is no level 7")
	}
	return []byte("<" + strconv.Itoa(int(l))), nil
}

func (l *Level) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(strings.TrimPrefix(string(text), "<"), 10, 8)
	if err != nil {
		return errors.New("is not a level")
	}
	*l = Level(n)
	return nil
}

// Shout is a string whose text needs an address.
type Shout string

func (s *Shout) MarshalText() ([]byte, error) { return []byte(*s + "!"), nil }

func (s *Shout) UnmarshalText(text []byte) error {
	*s += Shout(text) + "?"
	return nil
}

// Words is a slice with a text.
type Words []string

func (w Words) MarshalText() ([]byte, error) { return []byte(strings.Join(w, " ")), nil }

func (w *Words) UnmarshalText(text []byte) error {
	*w = strings.Fields(string(text))
	return nil
}

// Point is a struct that can be a key.
type Point struct{ X uint8 }

func (p Point) MarshalText() ([]byte, error) { return strconv.AppendUint(nil, uint64(p.X), 10), nil }

func (p *Point) UnmarshalText(text []byte) error {
	p.X = uint8(len(text))
	return nil
}

// Letter is a byte with a text, so that a slice of them is not base64.
type Letter byte

func (l Letter) MarshalText() ([]byte, error) { return []byte(string(rune(l))), nil }

// Octet is a byte with none.
type Octet byte

// Count is an integer that only reads itself.
type Count int

func (c *Count) UnmarshalJSON(text []byte) error {
	*c = Count(len(text))
	return nil
}

// Even is zero by a method of its own.
type Even int

func (e Even) IsZero() bool { return e%2 == 0 }

// Short is zero by a method of its pointer.
type Short struct{ S string }

func (s *Short) IsZero() bool { return len(s.S) < 3 }

// Zeroer is an interface that omitzero asks.
type Zeroer interface{ IsZero() bool }

// Misfit has the names of the methods, and not their signatures.
type Misfit struct{ A int }

func (Misfit) MarshalText() string       { return "" }
func (*Misfit) UnmarshalText(string) int { return 0 }
func (Misfit) IsZero() int               { return 0 }

// Box is generic.
type Box[T any] struct {
	Item T   `json:"item"`
	More []T `json:"more,omitempty"`
}
