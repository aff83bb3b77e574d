package scalar

import (
	"regexp"
	"slices"
	"strings"
)

// A Template is a text that may refer to variables.
type Template []Part

// A Part is a reference to a variable, or the text between two.
type Part struct {
	Name       string // empty for plain text
	Text       string // that text, or the variable's default
	HasDefault bool
}

var (
	reference = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)(:-([^{}]*))?\}`)
	// What has no name where one would start, such as a regular expression's ${1},
	// is not meant as a variable.
	nameless = regexp.MustCompile(`^\$\{\s*[^\s\pL_]`)
	braced   = regexp.MustCompile(`^\$\{[A-Za-z_]\w*:-[^}]*\{`)
	operator = regexp.MustCompile(`^\$\{\w+(:?[-?=+]|:)`)
)

// ParseTemplate reads ${NAME}, ${NAME:-default}, and $${ as a literal ${. The error is
// for the first near miss, which the Template keeps as plain text.
func ParseTemplate(text string) (t Template, err error) {
	for {
		before, _, found := strings.Cut(text, "${")
		if !found {
			return append(t, Part{Text: text}), err
		}
		text = text[len(before):]
		if plain, escaped := strings.CutSuffix(before, "$"); escaped {
			t, text = append(t, Part{Text: plain + "${"}), text[2:]
			continue
		}
		// A reference has no other inside it, so the search ends at the next.
		inside, _, _ := strings.Cut(text[2:], "${")
		candidate := text[:2+len(inside)]
		if m := reference.FindStringSubmatch(candidate); m != nil {
			t, text = append(t, Part{Text: before}, Part{m[1], m[3], m[2] != ""}), text[len(m[0]):]
			continue
		}
		if err == nil && !nameless.MatchString(candidate) {
			err = nearMiss(text, candidate)
		}
		t, text = append(t, Part{Text: before + "${"}), text[2:]
	}
}

func nearMiss(text, candidate string) error {
	end := strings.Index(text, "}")
	if end < 0 {
		return fault(text, "has no closing }")
	}
	switch miss := text[:end+1]; {
	case end >= len(candidate):
		return fault(miss, "has one ${ inside another")
	case braced.MatchString(miss):
		return fault(miss, "has a { in its default, which ends at the first }; leave the default empty, and supply it in your Go code")
	case operator.MatchString(miss):
		return fault(miss, "is not a variable, as only :- may follow the name")
	default:
		return fault(miss, "is not a variable, as a name has only ASCII letters, digits and _")
	}
}

// References returns the parts that name a variable.
func (t Template) References() []Part {
	return slices.DeleteFunc(slices.Clone(t), func(p Part) bool { return p.Name == "" })
}

// Expand puts each variable's value in its place, or its default if the value is
// empty. One that has neither is missing, and stays as ${NAME}.
func (t Template) Expand(value func(name string) string) (text string, missing []string) {
	var b strings.Builder
	for _, p := range t {
		given := ""
		if p.Name != "" {
			given = value(p.Name)
		}
		switch {
		case given != "":
			b.WriteString(given)
		case p.Name == "" || p.HasDefault:
			b.WriteString(p.Text)
		default:
			b.WriteString("${" + p.Name + "}")
			missing = append(missing, p.Name)
		}
	}
	return b.String(), missing
}

// Defaults expands t as if no variable were set.
func (t Template) Defaults() (text string, missing []string) {
	return t.Expand(func(string) string { return "" })
}
