package diag

import (
	"strings"
	"unicode"
)

const (
	maxListed = 12  // candidates in a hint
	maxWord   = 128 // bytes of a word worth comparing; Distance is quadratic
)

// Suggest hints at the candidate nearest to word. If none is near it lists the
// candidates, provided that they are few, and otherwise leaves the hint alone.
func (d *Diagnostic) Suggest(word string, candidates []string) *Diagnostic {
	if near, ok := Nearest(word, candidates); ok {
		return d.Hintf("did you mean %s?", near)
	}
	if n := len(candidates); n > 0 && n <= maxListed {
		return d.Hintf("expected %s", OneOf(candidates))
	}
	return d
}

// OneOf joins words as "a, b or c".
func OneOf(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// Nearest returns the candidate that word is most likely a slip for: the first
// of the closest, within one edit for each three letters and at most three.
// Case, _ and - do not count.
func Nearest(word string, candidates []string) (near string, ok bool) {
	if len(word) > maxWord {
		return "", false
	}
	word = letters(word)
	limit := min(len([]rune(word))/3, 3)
	for _, c := range candidates {
		if len(c) > maxWord {
			continue
		}
		if n := Distance(word, letters(c)); n <= limit {
			near, ok, limit = c, true, n-1
		}
	}
	return near, ok
}

func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// Distance is the number of characters to insert, delete or replace, and of
// neighbours to swap, to turn a into b.
func Distance(a, b string) int {
	s, t := []rune(a), []rune(b)
	n := len(t) + 1
	rows := make([]int, 3*n)
	older, last, row := rows[:n], rows[n:2*n], rows[2*n:]
	for j := range row {
		row[j] = j
	}
	for i := range s {
		older, last, row = last, row, older
		row[0] = i + 1
		for j := range t {
			replace := last[j]
			if s[i] != t[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && s[i] == t[j-1] && s[i-1] == t[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(t)]
}
