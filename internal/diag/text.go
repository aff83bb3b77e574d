package diag

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns the text of a file, which is what positions refer to. A byte
// order mark selects UTF-8 or UTF-16, and is dropped. Invalid UTF-8 is kept, so
// that it can be reported.
func Text(source []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), source) // none of these decoders fails
	return text
}
