package looptest

import (
	"bytes"
	"reflect"
)

// remap returns a copy of msg in which f has replaced each byte slice. It looks
// into structs, arrays and slices, and through msg itself if that is a pointer.
// Other pointers, maps and interfaces may lead to what is not the message's
// own, so they are shared.
func remap[T any](msg T, f func([]byte) []byte) T {
	v := reflect.ValueOf(&msg).Elem()
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		target := reflect.New(v.Type().Elem())
		target.Elem().Set(v.Elem())
		v.Set(target)
		v = target.Elem()
	}
	remapValue(v, f)
	return msg
}

func remapValue(v reflect.Value, f func([]byte) []byte) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Field(i) // which, if it is unexported, can be set only by its address
			remapValue(reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem(), f)
		}
	case reflect.Slice:
		if v.IsNil() {
			return
		}
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes(f(v.Bytes()))
			return
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			remapValue(v.Index(i), f)
		}
	}
}

func clone[T any](msg T) T { return remap(msg, bytes.Clone) }

// wire returns what stands for msg on a connection: its bytes, and one more so
// that no message is empty.
func wire[T any](msg T) (data []byte) {
	remap(msg, func(b []byte) []byte {
		data = append(data, b...)
		return b
	})
	return append(data, '\n')
}

// borrow returns msg with its bytes in data, which begins with wire(msg). They
// then last exactly as long as those of a decoded message.
func borrow[T any](msg T, data []byte) T {
	return remap(msg, func(b []byte) []byte {
		b, data = data[:len(b):len(b)], data[len(b):]
		return b
	})
}

// A parcel is a message whose wire form is in transit.
type parcel[T any] struct {
	msg  T
	size int
}
