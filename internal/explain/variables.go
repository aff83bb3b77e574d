package explain

import (
	"fmt"

	"github.com/loopgen/loopgen/spec"
)

func (p *page) variables(s *spec.Spec) {
	var rows [][]string
	for _, use := range s.Uses() {
		rows = append(rows, []string{use.Name, use.Key, use.Need()})
	}
	if rows != nil {
		p.printf("\nvariables, which New reads from the environment\n")
		p.table(rows)
	}
}

// shown is a key's value, or if v is not nil, its text in the spec.
func shown[T any](v *spec.Variable, value T) string {
	if v != nil {
		return text(v.Text)
	}
	return fmt.Sprint(value)
}
