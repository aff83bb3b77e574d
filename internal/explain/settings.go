package explain

import (
	"go/constant"
	"go/types"
	"strconv"
	"strings"
	"time"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// settings shows a with: as the generator has read it, under the fields' Go names.
func settings(with []plan.Setting) string {
	var all []string
	for _, s := range with {
		all = append(all, s.Field+": "+literal(s.Value))
	}
	return "{" + strings.Join(all, ", ") + "}"
}

func literal(l plan.Literal) string {
	switch v := l.Constant; {
	case l.Variable != nil:
		return text(l.Variable.Text)
	case l.Named != nil:
		return l.Named.Name()
	case v == nil:
		return composite(l)
	case gotype.Is(l.Type, "time", "Duration"):
		d, _ := constant.Int64Val(v)
		return time.Duration(d).String()
	case v.Kind() == constant.Float: // whose exact form is a fraction
		x, _ := constant.Float64Val(v)
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return l.Constant.ExactString()
}

func composite(l plan.Literal) string {
	var items []string
	for i, item := range l.Items {
		items = append(items, literal(item))
		if l.Keys != nil {
			items[i] = literal(l.Keys[i]) + ": " + items[i]
		}
	}
	switch l.Type.Underlying().(type) {
	case *types.Pointer:
		return items[0]
	case *types.Slice:
		return "[" + strings.Join(items, ", ") + "]"
	case *types.Map:
		return "{" + strings.Join(items, ", ") + "}"
	}
	return settings(l.Fields)
}
