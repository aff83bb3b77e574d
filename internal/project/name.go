package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/mod/module"
)

// moduleName returns a module path for a directory's name.
func moduleName(dir, goroot string) string {
	name := plainName(dir)
	if checkModulePath(name, goroot) != nil {
		name += "-server"
	}
	return name
}

var notPlain = regexp.MustCompile(`[^a-z0-9_]+`)

// plainName returns name in lower-case ASCII words, joined by hyphens.
func plainName(name string) string {
	var plain strings.Builder
	for _, r := range strings.ToLower(name) {
		if !unicode.Is(unicode.Mn, r) { // an accent that follows its letter, as on macOS
			plain.WriteString(unaccented(r))
		}
	}
	return cmp.Or(strings.Trim(notPlain.ReplaceAllString(plain.String(), "-"), "-_"), "server")
}

var accented = map[string]string{
	"a": "àáâãäåāăą", "c": "çćĉċč", "d": "ðďđ", "e": "èéêëēĕėęě", "g": "ĝğġģ", "h": "ĥħ",
	"i": "ìíîïĩīĭįı", "j": "ĵ", "k": "ķ", "l": "ĺļľŀł", "n": "ñńņň", "o": "òóôõöøōŏő",
	"r": "ŕŗř", "s": "śŝşšș", "t": "ţťŧț", "u": "ùúûüũūŭůűų", "w": "ŵ", "y": "ýÿŷ", "z": "źżž",
	"ae": "æ", "oe": "œ", "ss": "ß", "th": "þ",
}

func unaccented(r rune) string {
	for plain, letters := range accented {
		if strings.ContainsRune(letters, r) {
			return plain
		}
	}
	return string(r)
}

// reserved are the paths that mean something else to the go command or the compiler.
var reserved = []string{"C", "all", "go", "main", "std", "tool", "toolchain", "type", "work"}

func checkModulePath(path, goroot string) error {
	if err := module.CheckImportPath(path); err != nil {
		return err
	}
	if _, _, ok := module.SplitPathVersion(path); !ok {
		return fmt.Errorf("%s cannot end in that version", path)
	}
	switch {
	case path == loopgenModule:
		return fmt.Errorf("%s is loopgen itself", path)
	case slices.Contains(reserved, path), slices.Contains(strings.Split(path, "/"), "vendor"):
		return fmt.Errorf("%s is reserved by Go", path)
	case exists(filepath.Join(goroot, "src", filepath.FromSlash(path))):
		return fmt.Errorf("%s is in the standard library", path)
	}
	return nil
}
