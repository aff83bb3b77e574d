package jsongen

import (
	"encoding"
	"slices"
	"strconv"
	"strings"
)

// An Entry is one of a map, with its key as text.
type Entry[V any] struct {
	Key   string
	Value V
}

// StringEntries returns those of m, in the order of their keys.
func StringEntries[M ~map[K]V, K ~string, V any](_ *Writer, m M) []Entry[V] {
	return entries(m, func(k K) string { return string(k) })
}

// IntEntries is StringEntries for integer keys, which are also sorted as text.
func IntEntries[M ~map[K]V, K signed, V any](_ *Writer, m M) []Entry[V] {
	return entries(m, func(k K) string { return strconv.FormatInt(int64(k), 10) })
}

// UintEntries is IntEntries for unsigned keys.
func UintEntries[M ~map[K]V, K unsigned, V any](_ *Writer, m M) []Entry[V] {
	return entries(m, func(k K) string { return strconv.FormatUint(uint64(k), 10) })
}

// TextEntries is StringEntries for keys with MarshalText.
func TextEntries[M ~map[K]V, K interface {
	comparable
	encoding.TextMarshaler
}, V any](w *Writer, m M) []Entry[V] {
	return entries(m, func(k K) string { return string(w.textOf(k)) })
}

func entries[K comparable, V any](m map[K]V, text func(K) string) []Entry[V] {
	all := make([]Entry[V], 0, len(m))
	for k, v := range m {
		all = append(all, Entry[V]{text(k), v})
	}
	slices.SortFunc(all, func(a, b Entry[V]) int { return strings.Compare(a.Key, b.Key) })
	return all
}
