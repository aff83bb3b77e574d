package wiregen

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Show returns a struct or a union of a protocol on one line, for logs and tests.
func Show[T any](message T) string {
	var out strings.Builder
	v := reflect.ValueOf(message)
	show(&out, v, v.Type().PkgPath())
	return out.String()
}

// show writes v. Types that are not of the package own are the user's, or have no name.
func show(out *strings.Builder, v reflect.Value, own string) {
	t := v.Type()
	switch unnamed := t.PkgPath() == ""; {
	case t.Kind() == reflect.Struct && t.PkgPath() == own:
		showStruct(out, v, own)
	case unnamed && t.Kind() == reflect.Pointer && !v.IsNil():
		show(out, v.Elem(), own)
	case unnamed && t.Kind() == reflect.String:
		s := v.String()
		out.WriteString(strconv.Quote(s[:min(len(s), maxShown)]) + omitted([]byte(s)))
	case unnamed && t.Kind() == reflect.Slice && v.IsNil():
		out.WriteString("nil")
	case t == reflect.TypeFor[[]byte]():
		b := v.Bytes()
		out.WriteString(showBytes(b[:min(len(b), maxShown)]) + omitted(b))
	case unnamed && t.Kind() == reflect.Slice:
		out.WriteByte('[')
		for i := range v.Len() {
			if i > 0 {
				out.WriteString(", ")
			}
			show(out, v.Index(i), own)
		}
		out.WriteByte(']')
	default:
		text := fmt.Sprint(v)
		if !printable([]byte(text)) { // the user's type may hold the peer's bytes
			text = strconv.Quote(text)
		}
		out.WriteString(text)
	}
}

func showStruct(out *strings.Builder, v reflect.Value, own string) {
	t := v.Type()
	if t.NumField() > 0 && t.Field(0).Tag.Get("loopgen") == "case" { // cases are numbered as their fields are
		if i := v.Field(0).Uint(); i > 0 && i < uint64(t.NumField()) {
			show(out, v.Field(int(i)), own)
		} else {
			out.WriteString("none")
		}
		return
	}
	out.WriteString(t.Name() + "{")
	for i := range t.NumField() {
		if i > 0 {
			out.WriteString(", ")
		}
		out.WriteString(t.Field(i).Name + ": ")
		show(out, v.Field(i), own)
	}
	out.WriteByte('}')
}

// maxShown is the most bytes of one field that are shown.
const maxShown = 256

// omitted stands for the bytes past those, so that different ones still look different.
func omitted(b []byte) string {
	if len(b) <= maxShown {
		return ""
	}
	return fmt.Sprintf("... (%d bytes, CRC %08x)", len(b), crc32.ChecksumIEEE(b))
}

func showBytes(b []byte) string {
	if printable(bytes.TrimRight(b, "\r\n")) {
		return strconv.Quote(string(b))
	}
	return fmt.Sprintf("%#x", b)
}

func printable(b []byte) bool {
	return utf8.Valid(b) && !bytes.ContainsFunc(b, func(r rune) bool { return !unicode.IsPrint(r) })
}
