package plan

import (
	"go/types"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
)

// nameBindMethods follows the naming of all else. A name that the Server has for
// something else, as BindAddr is for a listener called bind, stays with that.
func (b *builder) nameBindMethods() {
	taken := map[string]bool{}
	for name := range b.api {
		taken[name] = true
	}
	for _, l := range b.plan.Listeners {
		l.BindMethod = "Bind" + strings.TrimSuffix(l.Field, "Addr")
		for taken[l.BindMethod] {
			l.BindMethod += "Listener"
		}
		taken[l.BindMethod] = true
	}
}

// binderArgument finds the listener that a parameter is named after. A lone one needs no name.
func (b *builder) binderArgument(n need, f *types.Func, param *types.Var) Arg {
	var names []string
	for _, l := range b.plan.Listeners {
		if len(b.plan.Listeners) == 1 || gotype.Exported(param.Name()) == gotype.Exported(l.Name.Value) {
			return Arg{Kind: ArgBinder, Listener: l}
		}
		names = append(names, gotype.Unexported(l.Name.Value))
	}
	if names == nil {
		b.about(n, f, "%s takes a Binder, but the spec has no listener", f.Name()).Hintf("add one with address: none")
		return Arg{}
	}
	b.about(n, f, "%s takes a Binder, but the parameter's name, %q, is that of no listener", f.Name(), param.Name()).
		Hintf("name it after the listener that it is to bind: %s", strings.Join(names, ", "))
	return Arg{}
}
