package reply

import (
	"reflect"
	"unsafe"
)

const (
	// heldOverhead is what it takes to hold any message.
	heldOverhead = 64
	// heldDepth stops at pointers that lead far beyond an answer.
	heldDepth = 4
	// decodedDepth is as deep as JSON nests.
	decodedDepth = 10_000
)

// weigh estimates the memory of an answer that is held, for the budget.
func weigh[T any](msg *T) int {
	s := scale{maxDepth: heldDepth, unexported: true}
	return heldOverhead + s.weigh(reflect.ValueOf(msg), 0)
}

// weighDecoded is the same for a request that a decoder has filled in. That sets only
// exported fields, and the others may lead to what is shared.
func weighDecoded[T any](msg *T) int {
	s := scale{maxDepth: decodedDepth}
	return s.weigh(reflect.ValueOf(msg), 0)
}

// A scale weighs one message. A depth is the number of pointers that lead to a value.
type scale struct {
	maxDepth   int
	unexported bool
	seen       map[unsafe.Pointer]bool // beyond heldDepth, so that a cycle ends and most messages need none
}

// weigh returns the size of what v points to.
func (s *scale) weigh(v reflect.Value, depth int) (size int) {
	switch kind := v.Kind(); {
	case depth >= s.maxDepth:
	case kind == reflect.String:
		return v.Len()
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); s.unexported || field.CanInterface() {
				size += s.weigh(field, depth)
			}
		}
	case kind == reflect.Array:
		return s.weighItems(v, depth)
	case kind == reflect.Interface && !v.IsNil(), kind == reflect.Pointer && s.isNew(v, depth):
		return int(v.Elem().Type().Size()) + s.weigh(v.Elem(), depth+1)
	case kind == reflect.Slice && s.isNew(v, depth):
		return v.Len()*int(v.Type().Elem().Size()) + s.weighItems(v, depth+1)
	case kind == reflect.Map && s.isNew(v, depth):
		size = 2 * v.Len() * int(v.Type().Key().Size()+v.Type().Elem().Size()) // a map is about half full
		for entry := v.MapRange(); entry.Next(); {
			size += s.weigh(entry.Key(), depth+1) + s.weigh(entry.Value(), depth+1)
		}
	}
	return size
}

func (s *scale) weighItems(v reflect.Value, depth int) (size int) {
	if v.Type().Elem().Kind() <= reflect.Complex128 { // numbers point to nothing
		return 0
	}
	for i := range v.Len() {
		size += s.weigh(v.Index(i), depth)
	}
	return size
}

// isNew reports whether v points to something that has yet to be weighed.
func (s *scale) isNew(v reflect.Value, depth int) bool {
	if v.IsNil() || depth < heldDepth {
		return !v.IsNil()
	}
	if s.seen == nil {
		s.seen = map[unsafe.Pointer]bool{}
	}
	seen := s.seen[v.UnsafePointer()]
	s.seen[v.UnsafePointer()] = true
	return !seen
}
