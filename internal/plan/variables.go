package plan

import (
	"go/constant"
	"go/types"

	"github.com/loopgen/loopgen/spec"
)

// LookupEnv is the field of Config that a spec with variables has.
const LookupEnv = "LookupEnv"

// A VariableType is what a variable in a with: is read as.
type VariableType struct {
	Type      types.Type      // string for a []byte
	Constants []NamedConstant // that its value may name
}

// A NamedConstant is a constant that a spec can give by name, or by Short.
type NamedConstant struct {
	*types.Const
	Short string // as warn is for LevelWarn
}

func (b *builder) variablesHave(field string) bool {
	return field == LookupEnv && len(b.plan.Spec.Variables) > 0
}

// typeVariable records that v, if it is a variable, is read as a t.
func (b *builder) typeVariable(v spec.Value, t types.Type) {
	if v.Variable != nil && b.checkType(v.Pos, t) {
		b.plan.VariableTypes[v.Variable] = VariableType{t, b.namedConstants(t)}
	}
}

// standIn is the constant of a variable that has no default.
func standIn(basic *types.Basic) constant.Value {
	switch info := basic.Info(); {
	case info&types.IsString != 0:
		return constant.MakeString("")
	case info&types.IsBoolean != 0:
		return constant.MakeBool(false)
	}
	return constant.MakeInt64(0)
}

// checksNow leaves a rule to the server if it is about a variable, and reports whether
// the generator has the values or the defaults to check it too.
func (b *builder) checksNow(rule spec.Rule) bool {
	if rule.Variables() != nil {
		b.plan.Rules = append(b.plan.Rules, rule)
	}
	return !rule.Unknown()
}
