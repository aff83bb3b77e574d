package reply

import "reflect"

const (
	// heldOverhead is what it takes to hold any message.
	heldOverhead = 64
	// weighDepth stops at pointers that lead far beyond the message, or back to it.
	weighDepth = 6
)

// weigh estimates the memory of a message that is held, for the budget.
func weigh[T any](msg *T) int { return heldOverhead + weighValue(reflect.ValueOf(msg), weighDepth) }

// weighValue returns the size of what v points to.
func weighValue(v reflect.Value, depth int) (size int) {
	switch kind := v.Kind(); {
	case depth == 0:
	case kind == reflect.String:
		return v.Len()
	case (kind == reflect.Pointer || kind == reflect.Interface) && !v.IsNil():
		return int(v.Elem().Type().Size()) + weighValue(v.Elem(), depth-1)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			size += weighValue(v.Field(i), depth-1)
		}
	case kind == reflect.Slice:
		size = v.Len() * int(v.Type().Elem().Size())
		for i := 0; i < v.Len() && v.Type().Elem().Kind() > reflect.Complex128; i++ { // not for numbers
			size += weighValue(v.Index(i), depth-1)
		}
	}
	return size
}
