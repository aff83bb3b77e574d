package templates

import (
	"cmp"
	"go/constant"
	"go/types"
	"slices"
	"strconv"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// held is the type of the variable that holds v.
func (f *file) held(v *plan.Value) *jen.Statement {
	if v.Pointer {
		return jen.Op("*").Add(f.typ(v.Type))
	}
	return f.typ(v.Type)
}

// A site is a place where values are constructed.
type site struct {
	connection func(*plan.State) *jen.Statement // the variable of connection state
	switches   map[*plan.Switch]*plan.Upgrade
	results    []jen.Code // what is returned there before an error
}

// construct fills the variable target with v.
func (f *file) construct(g *jen.Group, at site, target *jen.Statement, v *plan.Value) {
	if f.isCommon(v) {
		g.Add(target).Op("=").Add(f.s(f.fields.helpers[v]))
		return
	}
	f.build(g, at, target, v)
}

func (f *file) build(g *jen.Group, at site, target *jen.Statement, v *plan.Value) {
	if c := v.Constructor; c != nil {
		call := f.member(c.Func.Pkg(), c.Func.Name()).TypesFunc(func(g *jen.Group) {
			for _, t := range c.TypeArgs {
				g.Add(f.typ(t))
			}
		}).CallFunc(func(g *jen.Group) {
			for _, arg := range c.Args {
				g.Add(f.argument(at, arg))
			}
		})
		if c.Fails {
			wrapped := f.qual("fmt", "Errorf").Call(jen.Lit(c.Func.Pkg().Name()+"."+c.Func.Name()+": %w"), f.v("err"))
			g.If(jen.List(target, f.v("err")).Op("=").Add(call), f.v("err").Op("!=").Nil()).
				Block(jen.Return(append(slices.Clone(at.results), wrapped)...))
		} else {
			g.Add(target).Op("=").Add(call)
		}
	}
	f.apply(g, target, v.With)
}

// apply sets a struct a field at a time, to keep what its constructor set.
func (f *file) apply(g *jen.Group, target *jen.Statement, settings []plan.Setting) {
	for _, s := range settings {
		field := jen.Add(target).Dot(s.Field)
		if _, ok := s.Value.Type.Underlying().(*types.Struct); ok {
			f.apply(g, field, s.Value.Fields)
		} else {
			g.Add(field).Op("=").Add(f.literal(s.Value))
		}
	}
}

func fails(values ...*plan.Value) bool {
	return slices.ContainsFunc(values, func(v *plan.Value) bool { return v.Constructor != nil && v.Constructor.Fails })
}

func (f *file) argument(at site, arg plan.Arg) jen.Code {
	switch arg.Kind {
	case plan.ArgConfig:
		return f.s("config").Dot(arg.Field)
	case plan.ArgValue:
		return f.literal(arg.Value)
	case plan.ArgLoop:
		return f.v("l")
	case plan.ArgEach:
		return f.s(f.fields.state[arg.State]).Dot("Each").Call()
	case plan.ArgDialer, plan.ArgPool:
		return f.s(f.fields.clients[arg.Client])
	case plan.ArgBinder:
		return f.s(f.fields.binders[arg.Listener])
	case plan.ArgSwitcher:
		return f.s(f.fields.switchers[cmp.Or(arg.Switch.Upgrade, at.switches[arg.Switch])])
	}
	variable, pointer := f.s(f.fields.state[arg.State]), arg.State.Pointer
	switch arg.State.Scope {
	case spec.ScopeLoop:
		variable, pointer = variable.Dot("Get").Call(f.v("l")), true
	case spec.ScopeConnection:
		variable = at.connection(arg.State)
	}
	if arg.Kind == plan.ArgState {
		return address(variable, pointer)
	}
	if pointer {
		return jen.Op("*").Add(variable)
	}
	return variable
}

// address is a pointer to what the variable holds.
func address(variable *jen.Statement, isPointer bool) jen.Code {
	if isPointer {
		return variable
	}
	return jen.Op("&").Add(variable)
}

func (f *file) literal(l plan.Literal) *jen.Statement {
	if _, isBytes := l.Type.Underlying().(*types.Slice); isBytes && l.Variable != nil {
		return jen.Index().Byte().Call(f.variable(l.Variable)) // a copy, which its holder may change
	}
	if l.Variable != nil {
		return f.variable(l.Variable)
	}
	if l.Named != nil {
		return f.member(l.Named.Pkg(), l.Named.Name())
	}
	if l.Constant != nil {
		return f.constant(l)
	}
	var elements []jen.Code
	for i, item := range l.Items {
		if elements = append(elements, f.literal(item)); l.Keys != nil {
			elements[i] = f.literal(l.Keys[i]).Op(":").Add(elements[i])
		}
	}
	for _, s := range l.Fields {
		elements = append(elements, set(s.Field, f.literal(s.Value)))
	}
	if p, ok := l.Type.Underlying().(*types.Pointer); ok {
		if l.Items[0].Constant != nil {
			return jen.New(jen.Parens(f.typ(p.Elem())).Call(elements[0]))
		}
		return jen.New(elements[0])
	}
	return f.typ(l.Type).Values(elements...)
}

func (f *file) constant(l plan.Literal) *jen.Statement {
	switch v := l.Constant; {
	case gotype.Is(l.Type, "time", "Duration"):
		d, _ := constant.Int64Val(v)
		return f.duration(time.Duration(d))
	case v.Kind() == constant.Float:
		x, _ := constant.Float64Val(v)
		return jen.Op(strconv.FormatFloat(x, 'g', -1, 64))
	case v.Kind() != constant.String:
		return jen.Op(v.ExactString())
	}
	text := jen.Lit(constant.StringVal(l.Constant))
	if _, ok := l.Type.Underlying().(*types.Slice); ok {
		return jen.Index().Byte().Call(text)
	}
	return text
}

func (f *file) duration(d time.Duration) *jen.Statement {
	units := []struct {
		name string
		size time.Duration
	}{{"Hour", time.Hour}, {"Minute", time.Minute}, {"Second", time.Second}, {"Millisecond", time.Millisecond}, {"Microsecond", time.Microsecond}}
	for _, u := range units {
		if d != 0 && d%u.size == 0 {
			return jen.Op(strconv.FormatInt(int64(d/u.size), 10)).Op("*").Add(f.qual("time", u.name))
		}
	}
	return jen.Op(strconv.FormatInt(int64(d), 10))
}

// setDuration leaves out a duration of 0.
func (f *file) setDuration(field string, d time.Duration) jen.Code {
	if d == 0 {
		return jen.Null()
	}
	return set(field, f.duration(d))
}

// setSize writes a size as people read it, and leaves out 0.
func setSize(field string, n int) jen.Code {
	for _, shift := range []int{30, 20, 10} {
		if n > 0 && n%(1<<shift) == 0 {
			return set(field, jen.Lit(n>>shift).Op("<<").Lit(shift))
		}
	}
	return setIf(n != 0, field, jen.Lit(n))
}
