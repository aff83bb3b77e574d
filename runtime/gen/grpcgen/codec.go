package grpcgen

import (
	"bytes"
	"errors"
	"reflect"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// A codec turns values into payloads and back.
type codec interface {
	// marshal returns a message whose prefix is blank.
	marshal(v any) (*buffer, error)
	// unmarshal keeps nothing of data.
	unmarshal(data []byte, v any) error
}

// codecNamed falls back on protobuf, as grpc-go does.
func codecNamed(name string) codec {
	if c := encoding.GetCodec(name); c != nil {
		return codecV1{c}
	}
	c := encoding.GetCodecV2(name)
	if c == nil {
		return codecNamed("proto") // which package grpc registers
	}
	if t := reflect.TypeOf(c); t.Kind() == reflect.Pointer && t.Elem().PkgPath() == "google.golang.org/grpc/encoding/proto" {
		return &protobuf{codecV2{c}}
	}
	return codecV2{c}
}

type codecV1 struct{ encoding.Codec }

func (c codecV1) marshal(v any) (*buffer, error) {
	data, err := c.Marshal(v)
	if err != nil {
		return nil, err
	}
	return newMessage(len(data)).with(data), nil
}

func (c codecV1) unmarshal(data []byte, v any) error { return c.Unmarshal(bytes.Clone(data), v) }

type codecV2 struct{ encoding.CodecV2 }

func (c codecV2) marshal(v any) (*buffer, error) {
	pieces, err := c.Marshal(v)
	if err != nil {
		return nil, err
	}
	defer pieces.Free()
	b := newMessage(pieces.Len())
	for _, piece := range pieces {
		b = b.with(piece.ReadOnlyData())
	}
	return b, nil
}

func (c codecV2) unmarshal(data []byte, v any) error {
	return c.Unmarshal(mem.BufferSlice{mem.SliceBuffer(bytes.Clone(data))}, v)
}

// protobuf does what grpc-go's own codec does, without its copies. It leaves that one
// the messages of the old API, and what is no message.
type protobuf struct{ registered codecV2 }

var errChanged = errors.New("the message changed while it was being marshaled")

func (c *protobuf) marshal(v any) (b *buffer, err error) {
	if m, vt := asVT(v); vt != nil {
		size := m.SizeVT()
		b = newMessage(size)
		b.data = b.data[:prefixSize+size]
		n, err := m.MarshalToSizedBufferVT(b.data[prefixSize:])
		if err == nil && n != size { // the rest of the buffer is from some other call
			err = errChanged
		}
		return b, err
	}
	m, ok := v.(proto.Message)
	if !ok {
		return c.registered.marshal(v)
	}
	b = newMessage(proto.Size(m))
	b.data, err = proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(b.data, m)
	return b, err
}

func (c *protobuf) unmarshal(data []byte, v any) error {
	if m, vt := asVT(v); vt != nil && vt.mayRead(data) {
		m.Reset() // since UnmarshalVT merges
		return m.UnmarshalVT(data)
	}
	if m, ok := v.(proto.Message); ok {
		return proto.Unmarshal(data, m)
	}
	return c.registered.unmarshal(data, v)
}
