package grpcgen

import (
	"reflect"
	"sync"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// UnmarshalVT recurses as deep as a client likes, and takes any bytes for a string. So it gets only
// what is plainly harmless. The rest is for package proto, which reads or refuses it as in grpc-go.

// A vtMessage has the methods that vtprotobuf generates.
type vtMessage interface {
	Reset()
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
}

// A vtType is what is known of the type of one.
type vtType struct {
	unfit bool   // for UnmarshalVT, whatever the input
	text  *shape // nil if it has no strings
}

var vtTypes sync.Map // from a reflect.Type to a *vtType

// asVT returns a nil type for other values. That includes one that may have the methods only by
// embedding a message, since those would miss its other fields.
func asVT(v any) (vtMessage, *vtType) {
	m, ok := v.(vtMessage)
	if !ok {
		return nil, nil
	}
	t := reflect.TypeOf(v)
	vt, known := vtTypes.Load(t)
	if !known {
		vt = newVTType(m)
		vtTypes.Store(t, vt)
	}
	return m, vt.(*vtType)
}

func newVTType(v vtMessage) *vtType {
	if !embedsNothing(reflect.TypeOf(v)) {
		return nil
	}
	vt := new(vtType)
	if m, ok := v.(proto.Message); ok {
		s := shapes{}.of(m.ProtoReflect().Descriptor())
		if vt.unfit = s == nil; s != nil && s.hasText {
			vt.text = s
		}
	}
	return vt
}

func embedsNothing(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer || t.Elem().Kind() != reflect.Struct {
		return false
	}
	for f := range t.Elem().Fields() {
		if f.Anonymous {
			return false
		}
	}
	return true
}

func (vt *vtType) mayRead(data []byte) bool {
	return !vt.unfit && (vt.text == nil || vt.text.fits(data))
}

// A shape is how a type of message looks on the wire.
type shape struct {
	fields  []fieldShape // by number
	hasText bool         // at any depth
}

type fieldShape struct {
	known, text bool
	wire        protowire.Type
	repeated    bool
	message     *shape
}

// maxFieldNumber bounds the table of a shape.
const maxFieldNumber = 4096

type shapes map[protoreflect.MessageDescriptor]*shape

// of returns nil for a type that can nest without bound, or has a field that a shape cannot describe.
func (seen shapes) of(d protoreflect.MessageDescriptor) *shape {
	if s, ok := seen[d]; ok {
		return s
	}
	seen[d] = nil // which a cycle finds
	s := new(shape)
	for i := range d.Fields().Len() {
		f := d.Fields().Get(i)
		if f.Number() > maxFieldNumber || f.Kind() == protoreflect.GroupKind {
			return nil
		}
		field := fieldShape{known: true, text: f.Kind() == protoreflect.StringKind, wire: wireType(f.Kind()), repeated: f.IsList()}
		if f.Message() != nil {
			if field.message = seen.of(f.Message()); field.message == nil {
				return nil
			}
		}
		s.hasText = s.hasText || field.text || field.message != nil && field.message.hasText
		s.fields = append(s.fields, make([]fieldShape, max(int(f.Number())+1-len(s.fields), 0))...)
		s.fields[f.Number()] = field
	}
	seen[d] = s
	return s
}

func wireType(k protoreflect.Kind) protowire.Type {
	switch k {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	}
	return protowire.VarintType
}

// fits reports whether the strings of a message are UTF-8. Its other fields must be well formed too,
// or UnmarshalVT could cut it in other places, and find other strings.
func (s *shape) fits(data []byte) bool {
	for len(data) > 0 {
		number, wire, n := protowire.ConsumeTag(data)
		if n < 0 {
			return false
		}
		data = data[n:]
		var f fieldShape
		if int(number) < len(s.fields) {
			f = s.fields[number]
		}
		ok := !f.known || f.wire == wire
		if f.known && wire == protowire.BytesType {
			var value []byte
			value, n = protowire.ConsumeBytes(data)
			ok = f.fits(value)
		} else {
			n = protowire.ConsumeFieldValue(number, wire, data)
		}
		if !ok || n < 0 {
			return false
		}
		data = data[n:]
	}
	return true
}

// fits is for a value that has a length.
func (f fieldShape) fits(value []byte) bool {
	switch {
	case f.text:
		return utf8.Valid(value)
	case f.message != nil:
		return f.message.fits(value)
	case f.wire == protowire.BytesType:
		return true
	case !f.repeated: // or else it is packed
		return false
	case f.wire == protowire.Fixed32Type:
		return len(value)%4 == 0
	case f.wire == protowire.Fixed64Type:
		return len(value)%8 == 0
	}
	return len(value) == 0 || value[len(value)-1] < 0x80
}
