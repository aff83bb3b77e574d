// Package own has the types and the checksum that random descriptions take from their user.
package own

import (
	"bytes"
	"errors"
)

// A Blob is any bytes but those that begin with Forbidden. It keeps those that it is given.
type Blob struct{ Data []byte }

// Forbidden begins no Blob.
const Forbidden = 0xfe

// AppendBinary appends the data.
func (v Blob) AppendBinary(b []byte) ([]byte, error) { return append(b, v.Data...), v.check() }

// UnmarshalBinary keeps b.
func (v *Blob) UnmarshalBinary(b []byte) error {
	if v.Data = nil; len(b) > 0 {
		v.Data = b
	}
	return v.check()
}

func (v Blob) check() error {
	if len(v.Data) > 0 && v.Data[0] == Forbidden {
		return errors.New("forbidden blob")
	}
	return nil
}

// Clone copies the data.
func (v Blob) Clone() Blob { return Blob{bytes.Clone(v.Data)} }

// A Name finds its own end, by a byte with its length.
type Name struct{ Text string }

// AppendBinary appends the length and the text.
func (v Name) AppendBinary(b []byte) ([]byte, error) {
	if len(v.Text) > 255 {
		return nil, errors.New("long name")
	}
	return append(append(b, byte(len(v.Text))), v.Text...), nil
}

// UnmarshalAt reads the name at an offset.
func (v *Name) UnmarshalAt(message []byte, at int) (end int, err error) {
	if at >= len(message) || at+1+int(message[at]) > len(message) {
		return 0, errors.New("cut name")
	}
	end = at + 1 + int(message[at])
	v.Text = string(message[at+1 : end])
	return end, nil
}

// Sum is a checksum of 64 bits.
func Sum(b []byte) (sum uint64) {
	for _, c := range b {
		sum = sum*1099511628211 + uint64(c) + 1
	}
	return sum
}
