//go:build linux

package duel

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http2/hpack"
)

// A fieldChecker checks the header blocks of one connection's responses. Decoding
// each would cost about as much as a fast server's whole call, so it remembers the
// last good head and trailers, which mean the same until the HPACK table changes.
type fieldChecker struct {
	decoder        *hpack.Decoder
	head, trailers []byte
}

func newFieldChecker() fieldChecker {
	return fieldChecker{decoder: hpack.NewDecoder(defaultTableSize, nil)}
}

func (c *fieldChecker) checkHead(block []byte, grpc bool) error {
	if !grpc {
		return c.check(&c.head, block, func(f fields) bool { return f.get(":status") == "200" })
	}
	return c.check(&c.head, block, func(f fields) bool {
		return f.get(":status") == "200" && strings.HasPrefix(f.get("content-type"), "application/grpc") && f.get("grpc-status") == ""
	})
}

func (c *fieldChecker) checkTrailers(block []byte) error {
	return c.check(&c.trailers, block, func(f fields) bool { return f.get("grpc-status") == "0" })
}

func (c *fieldChecker) check(known *[]byte, block []byte, good func(fields) bool) error {
	if len(block) == 0 {
		return errors.New("wrong reply: no fields")
	}
	if bytes.Equal(block, *known) {
		return nil
	}
	decoded, err := c.decoder.DecodeFull(block)
	if err != nil {
		return fmt.Errorf("wrong reply: %w", err)
	}
	if !good(decoded) {
		return fmt.Errorf("wrong reply: %v", decoded)
	}
	if changesTable(block) {
		c.head, c.trailers = c.head[:0], c.trailers[:0]
	} else {
		*known = append((*known)[:0], block...)
	}
	return nil
}

type fields []hpack.HeaderField

func (f fields) get(name string) string {
	if i := slices.IndexFunc(f, func(f hpack.HeaderField) bool { return f.Name == name }); i >= 0 {
		return f[i].Value
	}
	return ""
}

// changesTable reports whether a valid block adds to the table or resizes it (RFC 7541, section 6).
func changesTable(block []byte) bool {
	integer := func(mask byte) int {
		n := int(block[0] & mask)
		block = block[1:]
		for more, shift := n == int(mask), 0; more; shift += 7 {
			n, more = n+int(block[0]&0x7f)<<shift, block[0]&0x80 != 0
			block = block[1:]
		}
		return n
	}
	skipString := func() {
		length := integer(0x7f)
		block = block[length:]
	}
	for len(block) > 0 {
		switch {
		case block[0]&0x80 != 0: // indexed
			integer(0x7f)
		case block[0]&0x60 != 0:
			return true
		default: // a literal that is not added
			if name := integer(0x0f); name == 0 {
				skipString()
			}
			skipString()
		}
	}
	return false
}
