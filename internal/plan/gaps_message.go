package plan

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// newMessage declares a type that is named after the last handler.
func (s *sketch) newMessage(home *types.Package, suffix, doc string, fields *types.Struct) *types.Named {
	handler := s.last().Type.Obj().Name()
	t := s.declareType(home, s.freeName(home, gotype.Exported(handler)+suffix), fmt.Sprintf(doc, handler), fields)
	s.fresh[t.Obj()].Guess = "give it the fields of your protocol"
	return t
}

// keyOf returns the type of the key by which the last handler would route a
// message, or nil if it has none.
func (s *sketch) keyOf(message types.Type) (key types.Type) {
	d := *s.last()
	d.In = message
	s.quietly(func() { _, key = d.routeKey() })
	return key
}

// keyedMessage returns a message that the routes can switch on: the user's, if
// just one struct has the key as a field, or else a new one.
func (s *sketch) keyedMessage(home *types.Package) types.Type {
	last := s.last()
	var found []types.Type
	for _, pkg := range slices.Compact([]*types.Package{home, last.Type.Obj().Pkg()}) {
		for _, name := range pkg.Scope().Names() {
			t, ok := pkg.Scope().Lookup(name).Type().(*types.Named)
			if ok && t.Obj() == pkg.Scope().Lookup(name) && s.isMessage(t) && s.keyOf(t) != nil {
				found = append(found, t)
			}
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	name, tag := gotype.Exported(cmp.Or(last.spec.RouteBy.Value, "Op")), ""
	if last.spec.RouteBy.Value == "" {
		tag = `loopgen:"route"`
	}
	key := s.keyType(home, name)
	s.checkImports(last.methods.pos, home, key)
	fields := types.NewStruct([]*types.Var{types.NewField(token.NoPos, home, name, key, false)}, []string{tag})
	return s.newMessage(home, "Message", "is what %s is given. Its "+name+" picks the route.", fields)
}

// isMessage reports whether t is a struct of the user's, and no handler of this pipeline.
func (s *sketch) isMessage(t *types.Named) bool {
	return s.fresh[t.Obj()] == nil && s.visible(t.Obj()) && t.TypeParams().Len() == 0 && len(fieldsOf(t)) > 0 &&
		!slices.ContainsFunc(s.drafts, func(d *draft) bool { return d.Type.Obj() == t.Obj() })
}

// keyType returns a type that each key of the routes is a value of. Keys such as
// OpPing are taken for constants, and those such as GET or ping for text.
func (s *sketch) keyType(home *types.Package, name string) types.Type {
	var literals []spec.Value
	var constants bool
	for _, r := range s.last().spec.Routes {
		if r.Default {
			continue
		}
		obj := cmp.Or(home.Scope().Lookup(r.Key.Text), s.last().Type.Obj().Pkg().Scope().Lookup(r.Key.Text))
		if c, ok := obj.(*types.Const); ok && !r.Key.Quoted() {
			return types.Default(c.Type())
		}
		if word := r.Key.Text; isConstantName(r.Key) && word != strings.ToUpper(word) && obj == nil && s.isFree(home, word) {
			constants = true
		} else {
			literals = append(literals, r.Key)
		}
	}
	numbers := allRead(literals, spec.Value.Int) && !slices.ContainsFunc(literals, func(v spec.Value) bool { return bareHex.MatchString(v.Text) })
	switch {
	case constants && (numbers || len(literals) == 0):
		doc := fmt.Sprintf("picks the route of a message to %s.", s.last().Type.Obj().Name())
		if slices.ContainsFunc(s.last().spec.Routes, func(r spec.Route) bool { return r.Key.Text == name }) {
			name += "Key"
		}
		return s.declareType(home, s.freeName(home, name), doc, types.Typ[types.Int])
	case numbers:
		return types.Typ[types.Int]
	case len(literals) > 0 && !constants && !slices.ContainsFunc(literals, func(v spec.Value) bool { return v.Text != "true" && v.Text != "false" }):
		return types.Typ[types.Bool]
	}
	return types.Typ[types.String]
}

// isConstantName leaves out a single letter, which is more likely a character.
func isConstantName(v spec.Value) bool {
	return !v.Quoted() && token.IsIdentifier(v.Text) && token.IsExported(v.Text) && len(v.Text) > 1
}

func isBool(key types.Type) bool { return key.Underlying().(*types.Basic).Info()&types.IsBoolean != 0 }

// sketchConstants declares the constants that the routes name. Their values are
// the protocol's, so all it can do is to keep them apart.
func (s *sketch) sketchConstants() {
	d := s.last()
	if len(d.spec.Routes) == 0 || d.patterns {
		return
	}
	key := s.keyOf(d.In)
	if key == nil {
		if types.Identical(d.In, bytesType) {
			s.errs.Errorf(d.methods.pos, "%s has routes, but its messages are []byte, which have no key", d.Label).
				Hintf("list a stage before it, such as - type: %s.Parser, and loopgen stub gives that a message type with the key", d.spec.Type.Package)
		}
		return // generate says what the user's own message lacks
	}
	basic, owner := key.Underlying().(*types.Basic), d.Type.Obj()
	named, isNamed := types.Unalias(key).(*types.Named)
	if isNamed && s.homes[named.Obj().Pkg().Path()] == named.Obj().Pkg() {
		owner = named.Obj()
	}
	isText := basic.Info()&types.IsString != 0
	if isText && !isNamed || isBool(key) || s.dir(owner.Pkg()) == "" {
		return
	}
	missing, taken := s.missingConstants(key, owner.Pkg())
	var n int64
	for _, v := range missing {
		value := constant.MakeString(v.Text)
		for again := !isText; again; again = taken[value.ExactString()] {
			n++
			value = constant.MakeInt64(n)
		}
		if !fits(value, key) {
			return
		}
		s.checkImports(v.Pos, owner.Pkg(), key)
		s.declare(types.NewConst(token.NoPos, owner.Pkg(), v.Text, key, value), owner, "").Guess = value.ExactString() + " stands in for its value"
	}
}

// missingConstants returns the keys that can be declared in pkg, and the values
// that other keys and constants have.
func (s *sketch) missingConstants(key types.Type, pkg *types.Package) (missing []spec.Value, taken map[string]bool) {
	d, known := s.last(), map[string]bool{}
	taken = map[string]bool{}
	for _, c := range s.constantsFor(key, d.Type.Obj().Pkg()) {
		known[c.Name()], taken[c.Val().ExactString()] = true, true
	}
	for _, r := range d.spec.Routes {
		word := r.Key.Text
		n, err := r.Key.Int()
		switch runes := []rune(word); {
		case r.Default, known[word]:
		case err == nil:
			taken[fmt.Sprint(n)] = true
		case len(runes) == 1: // a character
			taken[fmt.Sprint(int(runes[0]))] = true
		case isConstantName(r.Key) && s.isFree(pkg, word):
			missing = append(missing, r.Key)
		}
	}
	return missing, taken
}
