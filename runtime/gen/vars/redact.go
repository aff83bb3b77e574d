package vars

import (
	"net"
	"regexp"
	"slices"
	"strings"
)

// A secret is a text that the system's errors may quote, and what stands in for it.
type secret struct{ text, shown string }

// Hide has Redact replace the value of a key that is a file, a host or an address.
func (r *Reader) Hide(key, value string) {
	names := slices.DeleteFunc(slices.Clone(r.sound[key]), func(name string) bool { return r.values[name] == "" })
	if len(names) == 0 { // the defaults are in the spec for all to read
		return
	}
	shown := "${" + strings.Join(names, "}${") + "}"
	r.secrets = append(r.secrets, secret{value, shown})
	if _, address, ok := strings.Cut(value, "://"); ok {
		r.secrets = append(r.secrets, secret{address, shown})
		// A resolver quotes the host alone, and a bind the port behind the resolved host.
		if host, port, err := net.SplitHostPort(address); err == nil {
			r.secrets = append(r.secrets, secret{host, shown}, secret{":" + port, ":" + shown})
		}
	}
}

// Redact returns a function that takes the hidden values out of an error's text.
func (r *Reader) Redact() func(error) error {
	secrets := slices.DeleteFunc(slices.Clone(r.secrets), func(s secret) bool { return s.text == "" })
	slices.SortStableFunc(secrets, func(a, b secret) int { return len(b.text) - len(a.text) })
	return func(err error) error {
		if err == nil {
			return nil
		}
		if text := redact(err.Error(), secrets); text != err.Error() {
			return &redacted{text, err}
		}
		return err
	}
}

// redact replaces the longest secret at each place, but never a part of a word.
func redact(text string, secrets []secret) string {
	inWord := func(i int) bool { return i > 0 && i < len(text) && twoOfAWord.MatchString(text[i-1:i+1]) }
	var b strings.Builder
	for i := 0; i < len(text); {
		n := slices.IndexFunc(secrets, func(s secret) bool {
			return strings.HasPrefix(text[i:], s.text) && !inWord(i) && !inWord(i+len(s.text))
		})
		if n >= 0 {
			b.WriteString(secrets[n].shown)
			i += len(secrets[n].text)
			continue
		}
		b.WriteByte(text[i])
		i++
	}
	return b.String()
}

var twoOfAWord = regexp.MustCompile(`^\w\w$`)

type redacted struct {
	text  string
	cause error
}

func (e *redacted) Error() string { return e.text }
func (e *redacted) Unwrap() error { return e.cause }
