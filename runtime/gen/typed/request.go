package typed

import (
	"iter"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

var bare = []byte("true")

// Flag is Query for a bool, which its name alone sets, as in ?verbose.
func Flag(r http1.Request, name string) []byte {
	for value := range httpmsg.Pairs(r.RawQuery(), name) {
		if value == nil {
			return bare
		}
		return value
	}
	return nil
}

// HeaderItems iterates over the items of all the fields of that name. A proxy may join
// those with commas, so a comma outside quotes parts two items.
func HeaderItems(r http1.Request, name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for list := range r.HeaderValues(name) {
			for len(list) > 0 {
				var item []byte
				item, list = cutItem(list)
				if len(item) > 0 && !yield(item) {
					return
				}
			}
		}
	}
}

func cutItem(list []byte) (item, rest []byte) {
	quoted := false
	for i := 0; i < len(list); i++ {
		switch b := list[i]; {
		case b == '"':
			quoted = !quoted
		case b == '\\' && quoted:
			i++
		case b == ',' && !quoted:
			return httpmsg.Trim(list[:i]), list[i+1:]
		}
	}
	return httpmsg.Trim(list), nil
}

// CookieValues iterates over the cookies of that name.
func CookieValues(r http1.Request, name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for key, value := range r.Cookies() {
			if string(key) == name && !yield(value) {
				return
			}
		}
	}
}
