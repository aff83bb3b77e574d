package plan

import (
	"go/constant"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/spec"
)

// A Common is a built-in stage that the server builds once, for all its connections.
type Common struct {
	*Value
	Label   string
	Line    int  // of the spec
	Prepare bool // it has that method, which checks its settings
}

// planCommon follows the construction of h.
func (b *builder) planCommon(h *Handler) {
	traits := builtin.OfType(h.Type)
	if !traits.Common {
		return
	}
	h.Pointer = true
	b.plan.Common = append(b.plan.Common, Common{&h.Value, h.Label, h.Pos().Line, traits.Check != nil})
	if traits.Check == nil {
		return
	}
	on := func(key string) bool {
		return slices.ContainsFunc(h.With, func(s Setting) bool {
			return snakeCase(s.Field) == key && s.Value.Variable == nil && s.Value.Constant != nil && constant.BoolVal(s.Value.Constant)
		})
	}
	for _, s := range h.With {
		e := h.Entry.With[slices.IndexFunc(h.Entry.With, namedAs(s.Field))]
		for _, v := range append([]spec.Value{e.Value}, e.Value.Items...) {
			if v.Kind != spec.Scalar || v.Variable.Unknown() {
				continue
			}
			if err := traits.Check(snakeCase(s.Field), v.Text, on); err != nil {
				b.errs.Errorf(v.Pos, "%q cannot be in %s", v.Text, e.Key.Value).Hintf("%v", err)
			}
		}
	}
}
