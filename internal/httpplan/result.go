package httpplan

import (
	"go/types"
	"net/http"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/jsonplan"
	"github.com/loopgen/loopgen/internal/shape"
)

// A Result is the plan of a type that routes return. They all share it.
type Result struct {
	Type      types.Type
	Headers   []*Param
	JSON      *jsonplan.Type // the rest; nil if there are only Headers, and so no body
	HasStatus bool           // it has an HTTPStatus method, or may hold what has
}

// framing are the fields that only the codec can get right.
var framing = []string{"Connection", "Content-Length", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade"}

var hasStatus = shape.Shape{Name: "HTTPStatus", Results: []shape.Slot{shape.Exactly(types.Typ[types.Int])}}

// result plans the result of type t of a route's method.
func (at site) result(method string, t types.Type) *Result {
	set := at.types()
	if r, known := set.results.At(t).(*Result); known {
		return r
	}
	elem, pointer := gotype.Deref(t)
	r := &Result{Type: t, JSON: set.json.Result(t), HasStatus: types.IsInterface(t) || has(elem, hasStatus)}
	set.results.Set(t, r)
	switch {
	case pointer && builtin.Response.Is(elem):
		at.MethodErrorf(at.pos, method, "%s.%s returns a pointer to a Response, which would be sent as JSON", at.Label, method).
			Hintf("return an http1.Response")
	case !fitsJSON(t, "MarshalJSON", "MarshalText") && !types.IsInterface(elem):
		at.MethodErrorf(at.pos, method, "%s.%s returns %s, which cannot be sent as JSON", at.Label, method, gotype.String(t)).
			Hintf("return a value that encoding/json can marshal, or an http1.Response")
	}
	rest := r.JSON
	if pointer {
		rest = rest.Elem
	}
	for _, f := range declaredFields(elem) {
		at.addHeader(r, rest, f)
	}
	if len(r.Headers) > 0 && len(rest.Fields) == 0 && rest.Writes == jsonplan.ByKind {
		r.JSON = nil
	}
	return r
}

func headerFormat(t types.Type) Format {
	format := formatBy(t, marshalsText)
	if _, isStruct := t.Underlying().(*types.Struct); format == 0 && isStruct && has(t, hasString) { // as http.Cookie and url.URL do
		return Stringer
	}
	return format
}

// addHeader adds f, of the struct rest, if it is tagged as one.
func (at site) addHeader(r *Result, rest *jsonplan.Type, f declaredField) {
	named, hidden := placesOf(f.tag), f.tag.Get("json") == "-"
	if !slices.Contains(named, Header) {
		if slices.Contains(named, Cookie) && jsonName(f.tag) == "" {
			at.FieldErrorf(at.pos, f.Var, "%s has a cookie tag, but in a result it would be sent in the JSON", f.Name()).
				Hintf(`to set a cookie, tag an http.Cookie or a string with header:"Set-Cookie"; to leave it out, add json:"-"`)
		}
		return
	}
	p := at.param(rest.Go, f, Header, headerFormat)
	if p == nil {
		return
	}
	switch name := http.CanonicalHeaderKey(p.Name); {
	case p.Format == 0:
		at.FieldErrorf(at.pos, f.Var, "%s is %s, which cannot be sent in a header", f.Name(), gotype.String(f.Type())).
			Hintf("use a string, a number, a bool, a time or a type with MarshalText, or a pointer to one, or a slice of them")
	case slices.Contains(framing, name):
		at.FieldErrorf(at.pos, f.Var, "a result cannot set %s, which is the codec's to write", name).Hintf("remove the field")
	case rest.Delegated != "" && !hidden:
		at.FieldErrorf(at.pos, f.Var, "%s would be in the JSON too, since encoding/json writes %s: %s", f.Name(), gotype.String(rest.Go), rest.Delegated).
			Hintf(`add json:"-" to its tag`)
	case name != "Set-Cookie":
		at.checkRepeat(r.Headers, p)
	}
	r.Headers = append(r.Headers, p)
}
