package plan

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// routeLiteral reads a key. An unquoted word is a constant, unless the key is a
// plain string or a bool.
func (d *Draft) routeLiteral(v spec.Value, key types.Type) (Literal, bool) {
	m, basic := d.methods, key.Underlying().(*types.Basic)
	var named *types.Const
	for _, pkg := range homes(key, d.Type.Obj().Pkg()) {
		named = m.constantOf(key, pkg, v.Text)
		if named != nil {
			break
		}
	}
	isText, isWord := basic.Info()&types.IsString != 0, token.IsIdentifier(v.Text)
	_, plain := types.Unalias(key).(*types.Basic)
	_, notBool := v.Bool()
	switch {
	case isText && plain && !v.Quoted() && named != nil && constant.StringVal(named.Val()) != v.Text:
		m.errs.Errorf(v.Pos, "%s is ambiguous, as it may be that text or the constant", v.Text).
			Notef(m.position(named.Pos()), "%s is declared here", v.Text).Hintf("write %q for the text, or %s for the constant", v.Text, named.Val().ExactString())
		return Literal{}, false
	case isText && (plain || v.Quoted() || !isWord):
		return Literal{Type: key, Constant: constant.MakeString(v.Text)}, true
	case v.Quoted() && utf8.RuneCountInString(v.Text) == 1 && (basic.Kind() == types.Byte || basic.Kind() == types.Rune):
		return d.character(v, key)
	case named != nil:
		return Literal{Type: key, Named: named, Constant: named.Val()}, m.checkName(v.Pos, named.Pkg(), named.Name())
	case basic.Info()&types.IsBoolean != 0 && (plain || notBool == nil):
		return m.literal(v, key)
	case isWord:
		d.noConstant(v, key)
		return Literal{}, false
	case IsBareHex(v):
		m.errs.Errorf(v.Pos, "%s is not a decimal number", v.Text).Hintf("for hexadecimal, write 0x%s", v.Text)
		return Literal{}, false
	}
	value, err := parseScalar(v, key, basic)
	if err != nil {
		m.errs.Errorf(v.Pos, "%v", err)
	}
	return Literal{Type: key, Constant: value}, err == nil
}

// IsBareHex reports whether a route's key is hexadecimal with no 0x, which would
// otherwise pass for a size or an exponent: 1B, 1E2.
func IsBareHex(v spec.Value) bool { return bareHex.MatchString(v.Text) }

var bareHex = regexp.MustCompile(`^(?:[1-9]\d*|0\d+)[a-fA-F][\da-fA-F]*$|^0[a-fA-F]$`)

// character reads a quoted key of one character as a byte or a rune.
func (d *Draft) character(v spec.Value, key types.Type) (Literal, bool) {
	r, _ := utf8.DecodeRuneInString(v.Text)
	switch errs := d.methods.errs; {
	case '0' <= r && r <= '9':
		errs.Errorf(v.Pos, "%q is ambiguous, as it may be a number or a character", r).Hintf("write %c for the number, or %#x for the character", r, r)
	case r >= utf8.RuneSelf && key.Underlying().(*types.Basic).Kind() == types.Byte:
		errs.Errorf(v.Pos, "%q is not one byte in UTF-8", r).Hintf("write the byte as a number")
	default:
		return Literal{Type: key, Constant: constant.MakeInt64(int64(r))}, true
	}
	return Literal{}, false
}

// noConstant says why the word v is none of the constants that can be a key.
func (d *Draft) noConstant(v spec.Value, key types.Type) {
	m, typeName := d.methods, gotype.String(key)
	for _, pkg := range homes(key, d.Type.Obj().Pkg()) {
		c, ok := pkg.Scope().Lookup(v.Text).(*types.Const)
		if !ok {
			continue
		}
		if m.output.Sees(c) {
			m.errs.Errorf(v.Pos, "%s is %s (%s), which is not a value of %s", v.Text, c.Val(), gotype.String(c.Type()), typeName).
				Notef(m.position(c.Pos()), "%s is declared here", v.Text).Hintf("declare it as a %s", typeName)
		} else {
			m.errs.Errorf(v.Pos, "the constant %s is not exported", v.Text).
				Notef(m.position(c.Pos()), "%s is declared here", v.Text).Hintf("export it, or generate into its package")
		}
		return
	}
	var names []string
	if m.errs.Len() < diag.MaxShown { // a search for each of many would be quadratic
		for _, c := range d.KeyConstants(key) {
			names = append(names, c.Name())
		}
	}
	hint := "declare it beside the type or the handler"
	if kind := key.Underlying().(*types.Basic).Kind(); kind == types.String || len(v.Text) == 1 && (kind == types.Byte || kind == types.Rune) {
		hint, names = fmt.Sprintf("write '%s' for a literal, or %s", v.Text, hint), nearest(v.Text, names)
	}
	missing := m.errs.Errorf(v.Pos, "there is no constant %s of type %s", v.Text, typeName).Hintf("%s", hint).Suggest(v.Text, names)
	if IsConstantName(v) && !gotype.IsBool(key) {
		m.orStub(missing)
	}
}

// homes are the packages in which to look for a constant of t's.
func homes(t types.Type, also *types.Package) (pkgs []*types.Package) {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != also {
		pkgs = append(pkgs, named.Obj().Pkg())
	}
	return slices.DeleteFunc(append(pkgs, also), func(p *types.Package) bool { return p == nil })
}

// constantsFor lists the constants that can be a t, in its package and in also.
func (b *builder) constantsFor(t types.Type, also *types.Package) (constants []*types.Const) {
	for _, pkg := range homes(t, also) {
		for _, name := range pkg.Scope().Names() {
			if c := b.constantOf(t, pkg, name); c != nil {
				constants = append(constants, c)
			}
		}
	}
	return constants
}

// constantOf returns pkg's constant of that name, or nil if it cannot be a t.
func (b *builder) constantOf(t types.Type, pkg *types.Package, name string) *types.Const {
	if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok && b.output.Sees(c) && types.AssignableTo(c.Type(), t) && gotype.Fits(c.Val(), t) {
		return c
	}
	return nil
}

// IsConstantName reports whether a route's key could name a new constant. A single
// letter is more likely a character.
func IsConstantName(v spec.Value) bool {
	return !v.Quoted() && token.IsIdentifier(v.Text) && token.IsExported(v.Text) && len(v.Text) > 1
}
