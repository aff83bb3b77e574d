package templates

import (
	"go/types"
	"slices"
	"strings"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// Members of the Server. Nothing in this file is written for a spec with no variable.
const (
	varsField     = "vars"
	readVariables = "readVariables"
	redactField   = "redact"
)

// variableNames names the struct that holds the variables' values, and its fields.
type variableNames struct {
	typeName string
	fields   map[*spec.Variable]string
}

func (f *file) hasVariables() bool { return len(f.plan.Spec.Variables) > 0 }

func (f *file) vars(name string) *jen.Statement { return f.part("vars", name) }

func (f *file) nameVariables(members gofile.Scope) {
	if !f.hasVariables() {
		return
	}
	members.Claim(varsField)
	members.Claim(readVariables)
	f.variables = variableNames{f.global.Claim("variables"), map[*spec.Variable]string{}}
	taken := gofile.NewScope(redactField)
	for _, v := range f.plan.Spec.Variables {
		f.variables.fields[v] = taken.Claim(gotype.Unexported(strings.ToLower(v.References[0].Name)))
	}
}

// variable is the value that New has read for v.
func (f *file) variable(v *spec.Variable) *jen.Statement {
	return f.s(varsField).Dot(f.variables.fields[v])
}

// or is v's value, or the literal if v is nil.
func (f *file) or(v *spec.Variable, literal jen.Code) jen.Code {
	if v != nil {
		return f.variable(v)
	}
	return literal
}

// keys writes the elements that come from one section's keys. Each method takes the
// element's field, the key, and the key's value for when it is no variable.
type keys struct {
	f    *file
	vars spec.Vars
}

func (f *file) keys(vars spec.Vars) keys { return keys{f, vars} }

func (k keys) set(field string, v *spec.Variable, fixed jen.Code) jen.Code {
	if v != nil {
		return set(field, k.f.variable(v))
	}
	return fixed
}

func (k keys) count(field, key string, n int) jen.Code {
	return k.set(field, k.vars.Var(key), setIf(n != 0, field, jen.Lit(n)))
}

func (k keys) size(field, key string, n int) jen.Code {
	return k.set(field, k.vars.Var(key), setSize(field, n))
}

func (k keys) duration(field, key string, d time.Duration) jen.Code {
	return k.set(field, k.vars.Var(key), k.f.setDuration(field, d))
}

func (k keys) text(field, key, value string) jen.Code {
	return k.set(field, k.vars.Var(key), setIf(value != "", field, jen.Lit(value)))
}

// source gives a variable's text in the spec, for messages to show in place of its value.
func (k keys) source(field, key string) jen.Code {
	text := shown(k.vars.Var(key), "")
	return setIf(text != "", field, jen.Lit(text))
}

// shown is how comments and -h give a default.
func shown(v *spec.Variable, fixed string) string {
	if v != nil {
		return v.Text
	}
	return fixed
}

func (f *file) variablesConfig(g *jen.Group) {
	if f.hasVariables() {
		g.Add(gofile.Comments(plan.LookupEnv+" gives New the values of the spec's variables. Nil means os.LookupEnv.")).
			Id(plan.LookupEnv).Func().Params(jen.Id("name").String()).Params(jen.String(), jen.Bool())
	}
}

func (f *file) declareVariables(g *jen.Group) {
	if f.hasVariables() {
		g.Id(varsField).Id(f.variables.typeName)
	}
	for _, p := range f.variedReplies() {
		g.Id(p.replies).Add(f.part("reply", "Config"))
	}
	for _, p := range f.variedRouters() {
		g.Id(p.ownRouter).Op("*").Add(f.httpGen("Router"))
	}
}

// callReadVariables comes first in New, so that a bad variable leaves nothing to undo.
func (f *file) callReadVariables(g *jen.Group) {
	if f.hasVariables() {
		g.Add(f.returnOnError(f.v("err").Op(":=").Add(f.s(readVariables)).Call(), jen.Nil()))
	}
	for _, p := range f.variedReplies() {
		g.Add(f.s(p.replies)).Op("=").Add(p.repliesConfig())
	}
	for _, p := range f.variedRouters() {
		p.copyRouter(g)
	}
}

// setRedact is an element of the server's config, if its errors could quote an address from a variable.
func (f *file) setRedact() jen.Code {
	if !slices.ContainsFunc(f.plan.Spec.Variables, isAddress) {
		return jen.Null()
	}
	return set("Redact", f.s(varsField).Dot(redactField))
}

func isAddress(v *spec.Variable) bool {
	return v.Parser.Type == spec.GoString && strings.HasSuffix(v.Key, ".address")
}

// variablesFlag is an element of program.Flags.
func (f *file) variablesFlag() jen.Code {
	if !f.hasVariables() {
		return jen.Null()
	}
	var usage []jen.Code
	for _, use := range f.plan.Spec.Uses() {
		usage = append(usage, jen.Lit(use.Name+"\t"+use.Key+" ("+use.Need()+")"))
	}
	return set("Variables", jen.Index().String().Add(lines(usage...)))
}

func (f *file) writeVariables() {
	if !f.hasVariables() {
		return
	}
	all, r := f.plan.Spec.Variables, f.v("r")
	redacts := slices.ContainsFunc(all, isAddress)
	f.declare(f.variables.typeName+" are the values that the spec takes from the environment.",
		jen.Type().Id(f.variables.typeName).StructFunc(func(g *jen.Group) {
			for _, v := range all {
				g.Id(f.variables.fields[v]).Add(f.variableType(v))
			}
			if redacts {
				g.Line().Id(redactField).Func().Params(jen.String(), jen.Error()).Params(jen.String(), jen.Error())
			}
		}))
	f.declare(readVariables+" reads and checks them all. Its error has none of their values.",
		f.serverMethod(readVariables).Params().Error().BlockFunc(func(g *jen.Group) {
			g.Add(r).Op(":=").Add(f.vars("NewReader")).Call(f.s("config").Dot(plan.LookupEnv))
			needed := f.overridable()
			for _, v := range all {
				if needed[v] != nil {
					g.If(needed[v]).Block(f.read(v))
				} else {
					g.Add(f.read(v))
				}
			}
			for _, rule := range f.plan.Rules {
				f.check(g, rule)
			}
			f.claimAddresses(g)
			for _, v := range all {
				if isAddress(v) {
					g.Add(r).Dot("Hide").Call(jen.Lit(v.Key), jen.Lit(v.Text), f.variable(v))
				}
			}
			if redacts {
				g.Add(f.s(varsField)).Dot(redactField).Op("=").Add(r).Dot("Redact").Call()
			}
			g.Return(jen.Add(r).Dot("Err").Call())
		}))
}

// overridable returns, for each variable that a field of Config wins over, the condition
// on which it is still needed.
func (f *file) overridable() map[*spec.Variable]jen.Code {
	needed := map[*spec.Variable]jen.Code{}
	unset := func(field string, zero jen.Code) jen.Code { return f.s("config").Dot(field).Op("==").Add(zero) }
	for _, g := range f.plan.Groups {
		var own []jen.Code
		if f.canBeGiven(g) {
			own = append(own, unset(g.Method, jen.Nil()))
			for _, section := range []spec.Vars{g.Vars, g.Rejection.Vars, g.OSThread.Vars} {
				for _, v := range section.All() {
					needed[v] = own[0]
				}
			}
		}
		if g.Overrides {
			needed[g.Var("threads")] = jen.Custom(jen.Options{Separator: " && "}, append(own, unset("Threads", jen.Lit(0)))...)
		}
	}
	for _, l := range f.plan.Listeners {
		needed[l.Var("address")] = unset(l.Field, jen.Lit(""))
		if l.Proxy != nil {
			for _, v := range l.Proxy.Items("trusted") {
				needed[v] = unset(l.ProxyField, jen.Nil())
			}
		}
	}
	if f.metered() {
		needed[f.plan.Spec.Admin.Var("address")] = unset(plan.AdminAddr, jen.Lit(""))
	}
	return needed
}

// claimAddresses has the server check that no two of the spec's addresses are the same.
func (f *file) claimAddresses(g *jen.Group) {
	var claims []jen.Code
	varies := false
	claim := func(v *spec.Variable, field, owner, fixed string) {
		call := f.v("r").Dot("Claim")
		if v != nil {
			varies = true
			claims = append(claims, call.Call(jen.Lit(v.Key), f.variable(v)))
		} else if fixed != "" {
			claims = append(claims, jen.If(f.s("config").Dot(field).Op("==").Lit("")).Block(call.Call(jen.Lit(owner+".address"), jen.Lit(fixed))))
		}
	}
	for _, l := range f.plan.Listeners {
		claim(l.Var("address"), l.Field, "listeners["+gofile.Plain(l.Name.Value)+"]", specAddress(l))
	}
	if a := f.plan.Spec.Admin; a != nil {
		claim(a.Var("address"), plan.AdminAddr, "admin", a.Address.Value)
	}
	if varies && len(claims) > 1 {
		for _, c := range claims {
			g.Add(c)
		}
	}
}

func (f *file) variableType(v *spec.Variable) jen.Code {
	switch v.Parser.Type {
	case spec.GoInt:
		return jen.Int()
	case spec.GoDuration:
		return f.qual("time", "Duration")
	case spec.GoString:
		return jen.String()
	case spec.GoFileMode:
		return f.qual("io/fs", "FileMode")
	case spec.GoPrefix:
		return f.qual("net/netip", "Prefix")
	}
	return f.typ(f.plan.VariableTypes[v].Type)
}

func (f *file) read(v *spec.Variable) jen.Code {
	how := "Read"
	var parser jen.Code
	if t, inWith := f.plan.VariableTypes[v]; inWith {
		parser = f.fieldParser(t)
		if basicInfo(t.Type)&types.IsString != 0 {
			how = "ReadText"
		}
	} else {
		parser = f.keyParser(v.Parser)
	}
	return f.variable(v).Op("=").Add(f.vars(how)).Call(f.v("r"), jen.Lit(v.Key), jen.Lit(v.Text), parser)
}

func (f *file) keyParser(p spec.Parser) jen.Code {
	var args []jen.Code
	for _, n := range p.Numbers {
		args = append(args, jen.Lit(n))
	}
	for _, word := range p.Words {
		args = append(args, jen.Lit(word))
	}
	if p.Numbers == nil && p.Words == nil {
		return f.vars(p.Func)
	}
	return f.vars(p.Func).Call(args...)
}

func basicInfo(t types.Type) types.BasicInfo { return t.Underlying().(*types.Basic).Info() }

func (f *file) fieldParser(t plan.VariableType) jen.Code {
	name := "Int"
	switch info := basicInfo(t.Type); {
	case gotype.Is(t.Type, "time", "Duration"):
		return f.vars("Duration")
	case info&types.IsString != 0:
		name = "String"
	case info&types.IsBoolean != 0:
		name = "Bool"
	case info&types.IsFloat != 0:
		name = "Float"
	case info&types.IsUnsigned != 0:
		name = "Uint"
	}
	parser := f.vars(name).Types(f.typ(t.Type))
	if t.Constants == nil {
		return parser
	}
	var constants []jen.Code
	for _, c := range t.Constants {
		constants = append(constants, jen.Values(set("Name", jen.Lit(c.Name())), set("Short", jen.Lit(c.Short)), set("Value", f.member(c.Pkg(), c.Name()))))
	}
	return f.vars("Named").Call(parser, jen.Index().Add(f.vars("Constant")).Types(f.typ(t.Type)).Add(lines(constants...)))
}
