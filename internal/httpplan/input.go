package httpplan

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/jsonplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// An Input is the plan of a type that routes take. They all share it.
type Input struct {
	Type   types.Type
	Params []*Param
	// JSON is the rest of the type. If there are Params, it is the struct, even where
	// Type points to that: such a pointer is never nil.
	JSON         *jsonplan.Type
	HasJSON      bool // there is a rest, so the body is JSON
	OptionalJSON bool // Type is a pointer, so the body may be empty
	Checks       *Checks
}

// Has reports whether a parameter is in that place.
func (in *Input) Has(place Place) bool {
	return slices.ContainsFunc(in.Params, func(p *Param) bool { return p.Place == place })
}

// Checked reports whether the input has parameters, rules or a Validate method.
func (in *Input) Checked() bool {
	return in.Params != nil || in.Checks.Ruled(in.JSON) || in.Checks.Within(in.JSON)
}

// A typeSet has the types of all the typed routes of a server, so that each is planned
// once, and its mistakes are reported at the first route that has it.
type typeSet struct {
	json            *jsonplan.Planner
	inputs, results typeutil.Map
	checks          *Checks
}

func (at site) types() *typeSet {
	return plan.Memo(at.Draft, func() *typeSet { return &typeSet{json: jsonplan.New(at.Output()), checks: newChecks()} })
}

// input plans the parameter of type t of a route's method.
func (at site) input(method string, t types.Type) *Input {
	set := at.types()
	in, known := set.inputs.At(t).(*Input)
	if !known {
		in = at.newInput(method, t)
		set.inputs.Set(t, in)
	}
	at.checkWildcards(in)
	return in
}

func (at site) newInput(method string, t types.Type) *Input {
	set := at.types()
	elem, pointer := gotype.Deref(t)
	in := &Input{Type: t, OptionalJSON: pointer, Checks: set.checks}
	at.CheckType(at.pos, t)
	if !fitsJSON(t, "UnmarshalJSON", "UnmarshalText") {
		at.MethodErrorf(at.pos, method, "%s.%s takes %s, which cannot be read from JSON", at.Label, method, gotype.String(t)).
			Hintf("take a value that encoding/json can unmarshal, or leave the parameter out and call r.Body()")
	}
	tagged := at.addParams(in, elem)
	if tagged {
		t = elem
	}
	in.JSON = set.json.Body(t)
	rest := in.JSON
	if rest.Kind == jsonplan.Pointer {
		rest = rest.Elem
	}
	in.HasJSON = rest.Kind != jsonplan.Struct || rest.Reads != jsonplan.ByKind || len(rest.Fields) > 0
	if in.HasJSON && in.Has(Form) {
		at.refuseTwoBodies(method, in)
	}
	set.checks.add(at, in.JSON, tagged)
	return in
}

// addParams reports whether any field of the struct t is tagged, well or not.
func (at site) addParams(in *Input, t types.Type) (tagged bool) {
	for _, f := range declaredFields(t) {
		named := placesOf(f.tag)
		if len(named) == 0 {
			continue
		}
		tagged = true
		if len(named) > 1 {
			at.FieldErrorf(at.pos, f.Var, "%s has both a %s and a %s tag, but a field is in only one place", f.Name(), named[0], named[1]).
				Hintf("remove one of them")
			continue
		}
		p := at.param(t, f, named[0], func(t types.Type) Format { return formatBy(t, unmarshalsText) })
		switch {
		case p == nil:
		case p.Format == 0:
			at.FieldErrorf(at.pos, f.Var, "%s is %s, which cannot be read from a %s", f.Name(), gotype.String(f.Type()), p.Place).
				Hintf("take a string, a number, a bool, a duration or a type with UnmarshalText, or a pointer to one, or a slice of them")
		case p.Repeated && p.Place == Path:
			at.FieldErrorf(at.pos, f.Var, "%s is a slice, but a wildcard has one value", f.Name()).Hintf("take a string, and split it")
		default:
			at.checkRepeat(in.Params, p)
			p.Rules, p.Type = at.RulesOf(at.pos, f.Var, string(f.tag)), at.types().json.Of(f.Type())
			in.Checks.add(at, p.Type, false)
			in.Params = append(in.Params, p)
		}
	}
	return tagged
}

func (at site) refuseTwoBodies(method string, in *Input) {
	const hint = `to take a form, tag every field, with json:"-" for one that it does not set; to take JSON, remove the form tags`
	if len(in.JSON.Fields) == 0 {
		at.MethodErrorf(at.pos, method, "%s has form tags, but reads itself from JSON", gotype.String(in.Type)).Hintf(hint)
		return
	}
	f := in.JSON.Fields[0].Var
	at.FieldErrorf(at.pos, f, "%s would come from the JSON, but the body of %s is a form", f.Name(), gotype.String(in.Type)).Hintf(hint)
}

// checkWildcards refuses a path tag that the route's pattern lacks.
func (at site) checkWildcards(in *Input) {
	var wildcards []string
	for segment := range strings.SplitSeq(at.pattern, "/") {
		if name, ok := strings.CutPrefix(segment, "{"); ok && name != "$}" {
			wildcards = append(wildcards, strings.TrimRight(name, ".}"))
		}
	}
	for _, p := range in.Params {
		switch {
		case p.Place != Path || slices.Contains(wildcards, p.Name):
		case at.pattern == "":
			at.FieldErrorf(at.pos, p.Var, "%s has the tag path:%q, but the default route has no wildcards", p.Var.Name(), p.Name).
				Hintf("take the request, and call its Path")
		default:
			d := at.FieldErrorf(at.pos, p.Var, "%s has the tag path:%q, but %q has no wildcard {%[2]s}", p.Var.Name(), p.Name, at.pattern).
				Hintf("add the wildcard to the pattern, or give this route a type without the field")
			if near, ok := diag.Nearest(p.Name, wildcards); ok {
				d.Hintf("did you mean %s?", near)
			}
		}
	}
}
