package stub

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// newMessage declares a type that is named after the last handler, or a pool's client.
func (p *pipeline) newMessage(home *types.Package, suffix, doc string, fields *types.Struct) *types.Named {
	name := p.last().Type.Obj().Name()
	if p.pooled {
		name = p.name
	}
	t := p.declareType(home, p.freeName(home, gotype.Exported(name)+suffix), fmt.Sprintf(doc, name), fields)
	p.newTypes[t.Obj()].guess = "give it the fields of your protocol"
	return t
}

// idFields are those of a pool's new message: the one that it matches by, if any.
func (p *pipeline) idFields(home *types.Package) *types.Struct {
	if p.match == "" {
		return types.NewStruct(nil, nil)
	}
	id := types.NewField(token.NoPos, home, gotype.Exported(p.match), types.Typ[types.Uint32], false)
	return types.NewStruct([]*types.Var{id}, nil)
}

// keyedMessage returns a message that the routes can switch on: the user's, if
// just one struct has the key as a field, or else a new one.
func (p *pipeline) keyedMessage(home *types.Package) types.Type {
	last := p.last()
	var found []types.Type
	for _, pkg := range slices.Compact([]*types.Package{home, last.Type.Obj().Pkg()}) {
		for _, name := range pkg.Scope().Names() {
			t, ok := pkg.Scope().Lookup(name).Type().(*types.Named)
			if ok && t.Obj() == pkg.Scope().Lookup(name) && p.isMessage(t) && p.last().KeyType(t) != nil {
				found = append(found, t)
			}
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	name, tag := gotype.Exported(cmp.Or(last.Entry.RouteBy.Value, "Op")), ""
	if last.Entry.RouteBy.Value == "" {
		tag = `loopgen:"route"`
	}
	key := p.keyType(home, name)
	p.checkImports(last.Pos(), home, key)
	fields := types.NewStruct([]*types.Var{types.NewField(token.NoPos, home, name, key, false)}, []string{tag})
	return p.newMessage(home, "Message", "is what %s is given. Its "+name+" picks the route.", fields)
}

// isMessage reports whether t is a struct of the user's, and no handler of this pipeline.
func (p *pipeline) isMessage(t *types.Named) bool {
	return !p.isNew(t) && p.Output.Sees(t.Obj()) && t.TypeParams().Len() == 0 && len(gotype.Fields(t)) > 0 &&
		!slices.ContainsFunc(p.handlers, func(h *handler) bool { return h.Type.Obj() == t.Obj() })
}

// keyType returns a type that each key of the routes is a value of. Keys such as
// OpPing are taken for constants, and those such as GET or ping for text.
func (p *pipeline) keyType(home *types.Package, name string) types.Type {
	var literals []spec.Value
	var constants bool
	for _, r := range p.last().Entry.Routes {
		if r.Default {
			continue
		}
		obj := cmp.Or(home.Scope().Lookup(r.Key.Text), p.last().Type.Obj().Pkg().Scope().Lookup(r.Key.Text))
		if c, ok := obj.(*types.Const); ok && !r.Key.Quoted() {
			return types.Default(c.Type())
		}
		if word := r.Key.Text; plan.IsConstantName(r.Key) && word != strings.ToUpper(word) && obj == nil && p.isFree(home, word) {
			constants = true
		} else {
			literals = append(literals, r.Key)
		}
	}
	numbers := allRead(literals, spec.Value.Int) && !slices.ContainsFunc(literals, plan.IsBareHex)
	switch {
	case constants && (numbers || len(literals) == 0):
		doc := fmt.Sprintf("picks the route of a message to %s.", p.last().Type.Obj().Name())
		if slices.ContainsFunc(p.last().Entry.Routes, func(r spec.Route) bool { return r.Key.Text == name }) {
			name += "Key"
		}
		return p.declareType(home, p.freeName(home, name), doc, types.Typ[types.Int])
	case numbers:
		return types.Typ[types.Int]
	case len(literals) > 0 && !constants && !slices.ContainsFunc(literals, func(v spec.Value) bool { return v.Text != "true" && v.Text != "false" }):
		return types.Typ[types.Bool]
	}
	return types.Typ[types.String]
}

// declareConstants declares the constants that the routes name. Their values are
// the protocol's, so all it can do is to keep them apart.
func (p *pipeline) declareConstants() {
	h := p.last()
	if !h.RoutesByKey() || h.KeyUnion(h.In) != nil { // whose cases are the protocol's to name
		return
	}
	key := p.last().KeyType(h.In)
	if key == nil {
		if types.Identical(h.In, gotype.Bytes) {
			p.Errors.Errorf(h.Pos(), "%s has routes, but its messages are []byte, which have no key", h.Label).
				Hintf("list a stage before it, such as - type: %s.Parser, and loopgen stub gives that a message type with the key", h.Entry.Type.Package)
		}
		return // generate says what the user's own message lacks
	}
	basic, owner := key.Underlying().(*types.Basic), h.Type.Obj()
	named, isNamed := types.Unalias(key).(*types.Named)
	if isNamed && p.packages[named.Obj().Pkg().Path()] == named.Obj().Pkg() {
		owner = named.Obj()
	}
	isText := basic.Info()&types.IsString != 0
	if isText && !isNamed || gotype.IsBool(key) || p.dir(owner.Pkg()) == "" {
		return
	}
	missing, taken := p.missingConstants(key, owner.Pkg())
	var n int64
	for _, v := range missing {
		value := constant.MakeString(v.Text)
		for again := !isText; again; again = taken[value.ExactString()] {
			n++
			value = constant.MakeInt64(n)
		}
		if !gotype.Fits(value, key) {
			return
		}
		p.checkImports(v.Pos, owner.Pkg(), key)
		p.declare(types.NewConst(token.NoPos, owner.Pkg(), v.Text, key, value), owner, "").guess = value.ExactString() + " stands in for its value"
	}
}

// missingConstants returns the keys that can be declared in pkg, and the values
// that other keys and constants have.
func (p *pipeline) missingConstants(key types.Type, pkg *types.Package) (missing []spec.Value, taken map[string]bool) {
	h, known := p.last(), map[string]bool{}
	taken = map[string]bool{}
	for _, c := range h.KeyConstants(key) {
		known[c.Name()], taken[c.Val().ExactString()] = true, true
	}
	for _, r := range h.Entry.Routes {
		word := r.Key.Text
		n, err := r.Key.Int()
		switch runes := []rune(word); {
		case r.Default, known[word]:
		case err == nil:
			taken[fmt.Sprint(n)] = true
		case len(runes) == 1: // a character
			taken[fmt.Sprint(int(runes[0]))] = true
		case plan.IsConstantName(r.Key) && p.isFree(pkg, word):
			missing = append(missing, r.Key)
		}
	}
	return missing, taken
}
