package templates

import (
	"fmt"
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/jsonplan"
)

// checkJSON keeps a place in New for the check of the types, which are not yet known.
func (f *file) checkJSON(g *jen.Group) {
	f.json.check = jen.Null()
	g.Add(f.json.check)
}

// watch has New check t, which the code can name.
func (f *file) watch(t types.Type) {
	if f.json.isWatched.Set(t, true) == nil {
		f.json.watched = append(f.json.watched, t)
	}
}

// watchRoot is watch for a type that may have no function.
func (f *file) watchRoot(t *jsonplan.Type) {
	if !t.Function && t.Kind != jsonplan.Any && f.plan.Output.CanName(t.Go) {
		f.watch(t.Go)
	}
}

// declareJSONTypes lists the types with their sums. A new field or tag would compile
// with the old code, and be ignored.
func (f *file) declareJSONTypes() {
	if len(f.json.watched) == 0 {
		return
	}
	name := f.global.Claim("jsonTypes")
	var entries []jen.Code
	for i, sum := range jsonplan.Sums(f.json.watched) {
		pointer := jen.Parens(jen.Op("*").Add(f.typ(f.json.watched[i]))).Call(jen.Nil())
		entries = append(entries, jen.Values(set("Of", pointer), set("Sum", jen.Op(fmt.Sprintf("%#08x", sum)))))
	}
	f.declare(name+" is what the JSON code was written for.", jen.Var().Id(name).Op("=").Index().Add(f.jsonGen("Type")).Add(lines(entries...)))
	f.json.check.Add(f.returnOnError(f.v("err").Op(":=").Add(f.jsonGen("Check")).Call(jen.Id(name)), jen.Nil()))
}
