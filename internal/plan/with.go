package plan

import (
	"errors"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A field is one that generated code can set.
type field struct {
	*types.Var
	rules []string // from its loopgen tag
}

func fieldsOf(t types.Type) (fields []field) {
	for _, f := range gotype.Fields(t) {
		fields = append(fields, field{f.Var, rulesOf(f.Tag)})
	}
	return fields
}

// settings checks the entries of a with: against the fields of t.
func (b *builder) settings(t types.Type, label string, pos token.Position, entries []spec.Entry, fields []field) (settings []Setting) {
	var keys []string
	for _, f := range fields {
		keys = append(keys, snakeCase(f.Name()))
	}
	given := map[string]spec.Text{}
	var valid []setField
	for _, e := range entries {
		i := slices.IndexFunc(fields, func(f field) bool { return spec.Fold(f.Name()) == spec.Fold(e.Key.Value) })
		if i < 0 {
			d := b.errs.Errorf(e.Key.Pos, "%s has no setting %s", label, e.Key.Value).
				Hintf("with: sets the exported fields of %s", gotype.String(t)).Suggest(e.Key.Value, keys)
			if f := b.unexportedField(t, e.Key.Value); f != nil {
				d.Notef(b.position(f.Pos()), "%s is declared here", f.Name()).Hintf("export it: with: sets only exported fields")
			}
			continue
		}
		f := fields[i]
		if first, twice := given[f.Name()]; twice {
			b.errs.Errorf(e.Key.Pos, "%s is set twice", f.Name()).Notef(first.Pos, "it is first set here").Hintf("remove one of them")
		}
		given[f.Name()] = e.Key
		if gotype.IsInvalid(f.Type()) {
			b.invalid(e.Key.Pos, f.Var)
		} else if value, ok := b.literal(e.Value, f.Type()); ok {
			valid = append(valid, setField{f, e, value})
			settings = append(settings, Setting{f.Name(), value})
		}
	}
	for i, f := range fields {
		if _, ok := given[f.Name()]; ok {
			continue
		}
		if value, ok := b.tagDefault(pos, f); ok {
			valid = append(valid, setField{f, spec.Entry{Key: spec.Text{Value: "the default of " + keys[i], Pos: pos}, Value: spec.Value{Pos: pos}}, value})
			settings = append(settings, Setting{f.Name(), value})
		}
	}
	b.checkRules(valid, keys)
	for i, f := range fields {
		if _, ok := given[f.Name()]; !ok && slices.Contains(f.rules, "required") {
			b.errs.Errorf(pos, "%s needs the setting %s", label, keys[i]).Hintf("add with: {%s: ...}", keys[i])
		}
	}
	return settings
}

// tagDefault returns the value that f's tag gives it, if it gives a good one.
func (b *builder) tagDefault(pos token.Position, f field) (Literal, bool) {
	for _, rule := range f.rules {
		if text, ok := strings.CutPrefix(rule, "default="); ok {
			value, err := b.defaultOf(text, f.Type())
			if err != nil {
				b.badRule(pos, f.Var, rule, err)
			}
			return value, err == nil && (value.Constant != nil || b.checkType(pos, f.Type()))
		}
	}
	return Literal{}, false
}

// unexportedField returns the one that key names, if t is the user's to change.
func (b *builder) unexportedField(t types.Type, key string) *types.Var {
	if s, ok := t.Underlying().(*types.Struct); ok {
		for f := range s.Fields() {
			if !f.Exported() && spec.Fold(f.Name()) == spec.Fold(key) && b.dirOf(f.Pkg().Path()) != "" {
				return f
			}
		}
	}
	return nil
}

// literal reads v as a t.
func (b *builder) literal(v spec.Value, t types.Type) (Literal, bool) {
	before, l := b.errs.Len(), Literal{Type: t}
	need := func(kind spec.Kind, what string) bool {
		if v.Kind != kind {
			b.errs.Errorf(v.Pos, "this must be %s, because its Go type is %s", what, gotype.String(t))
		}
		return v.Kind == kind && (kind == spec.Scalar || b.checkType(v.Pos, t))
	}
	part := func(v spec.Value, t types.Type) Literal {
		l, _ := b.literal(v, t)
		return l
	}
	if !b.settable(t) {
		b.errs.Errorf(v.Pos, "a spec cannot give a value of type %s", gotype.String(t)).
			Hintf("make it a parameter of the constructor, and so a field of Config")
		return l, false
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if need(spec.Scalar, "a single value") {
			l.Named, l.Constant = b.scalar(v, t, u)
			l.Variable = v.Variable
			b.typeVariable(v, t)
		}
	case *types.Pointer:
		if b.checkType(v.Pos, t) {
			l.Items = []Literal{part(v, u.Elem())}
		}
	case *types.Slice:
		if types.Identical(u, gotype.Bytes) && v.Kind == spec.Scalar {
			l.Constant, l.Variable = constant.MakeString(v.Text), v.Variable
			b.typeVariable(v, types.Typ[types.String])
			b.checkByteText(v)
		} else if v.Kind == spec.Scalar && isScalar(u.Elem()) && b.checkType(v.Pos, t) { // a list of one
			l.Items = []Literal{part(v, u.Elem())}
		} else if need(spec.List, "a list") {
			for _, item := range v.Items {
				l.Items = append(l.Items, part(item, u.Elem()))
			}
		}
	case *types.Map:
		if need(spec.Mapping, "a mapping") {
			l.Keys = b.mapKeys(v.Entries, u.Key())
			for _, e := range v.Entries {
				l.Items = append(l.Items, part(e.Value, u.Elem()))
			}
		}
	case *types.Struct:
		if need(spec.Mapping, "a mapping") {
			// A composite literal cannot name a promoted field.
			own := slices.DeleteFunc(fieldsOf(t), func(f field) bool { return !slices.Contains(slices.Collect(u.Fields()), f.Var) })
			l.Fields = b.settings(t, gotype.String(t), v.Pos, v.Entries, own)
		}
	}
	return l, b.errs.Len() == before
}

// checkByteText refuses unquoted text that its writer may have meant as other bytes.
func (b *builder) checkByteText(v spec.Value) {
	switch n, err := v.Uint(); {
	case v.Quoted():
	case err == nil && n <= math.MaxUint8 && v.Variable == nil:
		b.errs.Errorf(v.Pos, "%s could be a byte or text", v.Text).Hintf("write [%s] for the byte, or %[1]q for the text", v.Text)
	case strings.Contains(v.Text, `\`):
		b.errs.Errorf(v.Pos, "a backslash outside quotes begins no escape").
			Hintf(`write "%s" to have escapes read, or '%[1]s' to keep the backslash`, v.Text)
	}
}

// settable reports whether a spec can give a t. It cannot give one that only a
// parser can make: the bytes of "10.0.0.1" are no net.IP.
func (b *builder) settable(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&(types.IsBoolean|types.IsInteger|types.IsFloat|types.IsString) != 0
	case *types.Pointer:
		_, twice := u.Elem().Underlying().(*types.Pointer)
		return !twice
	case *types.Slice:
		parser, _, _ := types.LookupFieldOrMethod(t, true, nil, "UnmarshalText")
		return parser == nil || !types.Identical(u, gotype.Bytes)
	case *types.Map:
		return true
	case *types.Struct:
		return u.NumFields() == 0 || len(fieldsOf(t)) > 0
	}
	return false
}

// isScalar reports whether a spec gives a t as a single value.
func isScalar(t types.Type) bool {
	_, basic := t.Underlying().(*types.Basic)
	return basic || types.Identical(t.Underlying(), gotype.Bytes)
}

func (b *builder) mapKeys(entries []spec.Entry, t types.Type) (keys []Literal) {
	seen := map[string]bool{}
	for _, e := range entries {
		key, ok := b.literal(spec.Value{Kind: spec.Scalar, Pos: e.Key.Pos, Text: e.Key.Value}, t)
		if ok && key.Constant != nil {
			if seen[key.Constant.ExactString()] {
				b.errs.Errorf(e.Key.Pos, "the key %s is there twice", key.Constant).Hintf("remove one of them")
			}
			seen[key.Constant.ExactString()] = true
		}
		keys = append(keys, key)
	}
	return keys
}

// scalar reads v as a constant of t's by name, as in little_endian, or by value.
func (b *builder) scalar(v spec.Value, t types.Type, basic *types.Basic) (*types.Const, constant.Value) {
	if v.Variable.Unknown() {
		return nil, standIn(basic)
	}
	if c := b.constantNamed(v.Text, t); c != nil {
		b.checkName(v.Pos, c.Pkg(), c.Name())
		return c, c.Val()
	}
	var words []string
	for _, c := range b.namedConstants(t) {
		words = append(words, c.Short)
	}
	value, err := parseScalar(v, t, basic)
	switch {
	case err != nil && len(words) > 0:
		b.errs.Errorf(v.Pos, "%q is not a value of %s", v.Text, gotype.String(t)).Suggest(v.Text, words)
	case err != nil:
		b.errs.Errorf(v.Pos, "%v", err)
	}
	return nil, value
}

// constantNamed returns the constant of t's that text names, or nil.
func (b *builder) constantNamed(text string, t types.Type) *types.Const {
	for _, c := range b.namedConstants(t) {
		if word := spec.Fold(text); word == spec.Fold(c.Name()) || word == spec.Fold(c.Short) {
			return c.Const
		}
	}
	return nil
}

func (b *builder) namedConstants(t types.Type) (constants []NamedConstant) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || gotype.Is(t, "time", "Duration") {
		return nil
	}
	for _, c := range b.constantsFor(t, nil) {
		if types.Identical(c.Type(), t) {
			constants = append(constants, NamedConstant{c, snakeCase(strings.TrimPrefix(c.Name(), named.Obj().Name()))})
		}
	}
	return constants
}

func parseScalar(v spec.Value, t types.Type, basic *types.Basic) (constant.Value, error) {
	switch info := basic.Info(); {
	case gotype.Is(t, "time", "Duration"):
		d, err := v.Duration()
		return constant.MakeInt64(int64(d)), err
	case info&types.IsString != 0:
		return constant.MakeString(v.Text), nil
	case info&types.IsBoolean != 0:
		on, err := v.Bool()
		return constant.MakeBool(on), err
	case info&types.IsFloat != 0:
		f, err := v.Float()
		if basic.Kind() == types.Float32 && math.Abs(f) > math.MaxFloat32 {
			err = fmt.Errorf("%s is too large for a float32", v.Text)
		}
		return constant.MakeFloat64(f), err
	case info&types.IsInteger != 0:
		n, err := v.Int()
		value := constant.MakeInt64(n)
		if u, failed := v.Uint(); failed == nil {
			value, err = constant.MakeUint64(u), nil
		}
		if least, most := gotype.IntegerRange(basic); err == nil && !gotype.Fits(value, t) {
			err = fmt.Errorf("%s does not fit in %s, which goes from %s to %s", v.Text, gotype.String(t), least, most)
		}
		return value, err
	}
	return nil, errors.New("a spec cannot give a value of type " + gotype.String(t))
}

// snakeCase turns PartialAtEOF into partial_at_eof.
func snakeCase(name string) string {
	var b strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
