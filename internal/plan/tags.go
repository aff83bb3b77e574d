package plan

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// tagWords are all that a loopgen tag may hold, and valueWords those with =VALUE.
var (
	valueWords = []string{"min", "max", "oneof", "default"}
	tagWords   = append([]string{"required", "buffered", "route", "case", "upper"}, valueWords...)
)

// rulesOf returns the rules under the key loopgen of a field's tag.
func rulesOf(tag string) (rules []string) {
	for rule := range strings.SplitSeq(reflect.StructTag(tag).Get("loopgen"), ",") {
		rule = strings.TrimSpace(rule)
		if rule != "" {
			rules = append(rules, rule)
		}
	}
	return rules
}

// checkTags rejects a rule that would silently do nothing, in t and in all that a
// with: could reach from it.
func (b *builder) checkTags(pos token.Position, t types.Type) {
	seen := map[types.Type]bool{}
	var walk func(types.Type)
	walk = func(t types.Type) {
		if seen[t] {
			return
		}
		seen[t] = true
		switch u := t.Underlying().(type) {
		case interface{ Elem() types.Type }:
			walk(u.Elem())
		case *types.Struct:
			for i := range u.NumFields() {
				f := u.Field(i)
				for _, rule := range rulesOf(u.Tag(i)) {
					b.checkWord(pos, f, rule)
				}
				if f.Exported() || f.Embedded() {
					walk(f.Type())
				}
			}
		}
	}
	walk(t)
}

// checkWord reports whether a rule is known and well formed, with an error if not.
func (b *builder) checkWord(pos token.Position, f *types.Var, rule string) bool {
	word, value, hasValue := strings.Cut(rule, "=")
	known, needsValue := slices.Contains(tagWords, word), slices.Contains(valueWords, word)
	if known && (needsValue && value != "" || !needsValue && !hasValue) {
		return true
	}
	declared := b.position(f.Pos())
	d := b.errs.Errorf(pos, "the loopgen tag of %s has an unknown rule %q", f.Name(), rule).
		Notef(declared, "%s is declared here", f.Name()).Because(declared.String() + rule)
	switch {
	case !known:
		d.Suggest(word, tagWords)
	case needsValue:
		d.Hintf("write %s=VALUE", word)
	default:
		d.Hintf("write %s, with no value", word)
	}
	return false
}
