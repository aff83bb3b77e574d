package handler

import "sync"

// Memory is the device's data, which all loops share.
type Memory struct {
	coils     table[bool]
	registers table[uint16]
}

// A table has a value for each address. A request sees all of another's writes, or none.
type table[T any] struct {
	mu     sync.RWMutex
	values [1 << 16]T
}

// read copies count values into dst. It reports false if they go past the last address.
func (t *table[T]) read(dst []T, start, count uint16) (values []T, ok bool) {
	if int(start)+int(count) > len(t.values) {
		return dst[:0], false
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	return append(dst[:0], t.values[start:][:count]...), true
}

// write changes nothing, and reports false, if the values go past the last address.
func (t *table[T]) write(start uint16, values ...T) (ok bool) {
	if int(start)+len(values) > len(t.values) {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	copy(t.values[start:], values)
	return true
}
