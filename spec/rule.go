package spec

import (
	"go/constant"
	"go/token"
	"slices"
)

// A Rule is a check that a server has to make, since it is about a variable. Unless
// another field says otherwise, the sum of Terms must be at most that of Limit.
type Rule struct {
	Text         string // what the error says
	Terms, Limit []Term
	OneOf        []string // the texts that the one term may have
	PowerOfTwo   bool     // the one term must be that
}

// A Term is a number in a Rule: a variable's, or else a constant.
type Term struct {
	Variable   *Variable
	Length     bool           // of the variable's text
	Characters bool           // are what Length counts, and not bytes
	Value      constant.Value // that of the defaults, if it is a variable's
}

// Variables returns those that the rule is about.
func (r Rule) Variables() (all []*Variable) {
	for _, t := range slices.Concat(r.Terms, r.Limit) {
		if t.Variable != nil && !slices.Contains(all, t.Variable) {
			all = append(all, t.Variable)
		}
	}
	return all
}

// Unknown reports whether the generator cannot check the rule, for lack of a default.
func (r Rule) Unknown() bool { return slices.ContainsFunc(r.Variables(), (*Variable).Unknown) }

// Term returns the term for the ith item of a key, whose field holds n.
func (vs Vars) Term(key string, i int, n int64) Term { return termOf(vs.Item(key, i), n) }

func termOf(v *Variable, n int64) Term { return Term{Variable: v, Value: constant.MakeInt64(n)} }

// atMost reports whether n is at most limit, as far as the defaults tell. If either
// is a variable, the server checks it again.
func (r *reader) atMost(n, limit Term, text string) bool {
	rule := Rule{Text: text, Terms: []Term{n}, Limit: []Term{limit}}
	if rule.Variables() != nil {
		r.rules = append(r.rules, rule)
	}
	return rule.Unknown() || constant.Compare(n.Value, token.LEQ, limit.Value)
}
