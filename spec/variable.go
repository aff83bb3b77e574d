package spec

import (
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/scalar"
)

// A Variable is a value that refers to the environment, and that a server therefore
// reads when it is built. The field of its key holds what the defaults come to, or
// if it is Unknown, a stand-in.
type Variable struct {
	Key        string // its path, as in listeners[api].options.backlog
	Text       string // as the spec has it
	Pos        token.Position
	References []Reference
	Parser     Parser // zero under with:, where the Go type decides

	broken bool // an error has been reported
}

// A Reference is a ${NAME} or a ${NAME:-default}.
type Reference struct {
	Name, Default string
	HasDefault    bool
}

// Unknown reports whether v, which may be nil, lacks a default.
func (v *Variable) Unknown() bool {
	return v != nil && (v.broken || slices.ContainsFunc(v.References, func(r Reference) bool { return !r.HasDefault }))
}

// A Use is a reference, and the key that has it.
type Use struct {
	Reference
	Key string
}

// Uses lists the references to variables, by name and then in the spec's order.
func (s *Spec) Uses() (uses []Use) {
	for _, v := range s.Variables {
		for _, r := range v.References {
			uses = append(uses, Use{r, v.Key})
		}
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(uses)
}

// Need says on one line what the default is, or that there is none.
func (r Reference) Need() string {
	if !r.HasDefault {
		return "required"
	}
	return "default " + strconv.Quote(r.Default)
}

// A Parser names the function of runtime/gen/vars that reads a key's value. With
// Numbers or Words, it is the result of calling that function with them.
type Parser struct {
	Type    GoType
	Func    string
	Numbers []int
	Words   []string
}

// A GoType is that of a Parser's result.
type GoType int

// The types.
const (
	GoInt GoType = iota + 1
	GoDuration
	GoString
	GoPrefix
	GoFileMode
)

func parser(t GoType, name string, numbers ...int) Parser {
	return Parser{Type: t, Func: name, Numbers: numbers}
}

// Vars are the variables of one section, by key. A list has an element for each of
// its items, which is nil if the item has no variable. The struct of a section gets
// them by embedding Vars.
type Vars struct {
	byKey *map[string][]*Variable // a pointer, so that those structs stay comparable
}

// HasVars reports whether the section has any.
func (vs Vars) HasVars() bool { return vs.byKey != nil }

// All returns every variable of the section, in no order.
func (vs Vars) All() []*Variable {
	if vs.byKey == nil {
		return nil
	}
	return slices.Concat(slices.Collect(maps.Values(*vs.byKey))...)
}

// Items returns the variables of a list's items.
func (vs Vars) Items(key string) []*Variable {
	if vs.byKey == nil {
		return nil
	}
	return (*vs.byKey)[key]
}

// Var returns the variable of a key with a single value, or nil.
func (vs Vars) Var(key string) *Variable { return vs.Item(key, 0) }

// Item returns the variable of a list's ith item, or nil.
func (vs Vars) Item(key string, i int) *Variable {
	if i >= len(vs.Items(key)) {
		return nil
	}
	return vs.Items(key)[i]
}

func (vs *Vars) hold(vars Vars) { *vs = vars }

func (vs *Vars) add(key string, v Value) {
	items := []*Variable{v.Variable}
	if v.Kind == List {
		items = nil
		for _, item := range v.Items {
			items = append(items, item.Variable)
		}
	}
	if !slices.ContainsFunc(items, func(item *Variable) bool { return item != nil }) {
		return
	}
	if vs.byKey == nil {
		vs.byKey = &map[string][]*Variable{}
	}
	(*vs.byKey)[key] = items
}

// varying is the form of a value that may be a variable. The generator reads it with
// read, and a server with run, which must call the same function. standIn is any
// valid text.
func varying[V any](s shape, read func(string) (V, error), run Parser, standIn string) form[V] {
	s.varies = true
	if !slices.Equal(s.schema.Type, []string{"string"}) {
		s.schema = anyOf(s.schema, variableSchema)
	}
	return form[V]{s, func(r *reader, key string, v Value) (V, bool) {
		if v.Variable != nil {
			r.take(v.Variable, run)
			key = "the default of " + key
		}
		if v.Variable.Unknown() {
			v.Text = standIn
		}
		got, err := readAs(v, read)
		return got, r.accept(key, v, err)
	}}
}

func (r *reader) take(v *Variable, p Parser) {
	v.Parser = p
	r.variables = append(r.variables, v)
}

// takeAll takes the variables of a with:.
func (r *reader) takeAll(v Value) {
	if v.Variable != nil {
		r.take(v.Variable, Parser{})
	}
	for _, item := range v.Items {
		r.takeAll(item)
	}
	for _, e := range v.Entries {
		r.takeAll(e.Value)
	}
}

const escapeHint = "write $${ for a literal ${"

// admits refuses a variable where a value of shape s cannot be one.
func (r *reader) admits(key string, v Value, s shape) bool {
	if v.Variable == nil || s.varies {
		return true
	}
	if !v.Variable.broken {
		r.Errorf(v.Pos, "%s shapes the generated code, so it cannot be a variable", key).
			Hintf("variables are for addresses, files, counts, sizes, durations and the values in with:; %s", escapeHint)
	}
	return false
}

// withVariables finds the variables in v, which is at path, and resolves each $${.
func (r *reader) withVariables(path string, v Value) Value {
	if strings.Contains(v.Text, "${") {
		v.Text, v.Variable = r.variable(path, v)
	}
	v.Items, v.Entries = slices.Clone(v.Items), slices.Clone(v.Entries)
	for i, item := range v.Items {
		v.Items[i] = r.withVariables(path+"["+itemName(item, i)+"]", item)
	}
	for i := range v.Entries {
		e := &v.Entries[i]
		e.Key.Value = r.fixedKey(e.Key)
		for j, k := range e.listKey {
			e.listKey[j].Text = r.fixedKey(Text{k.Text, k.Pos})
		}
		e.Value = r.withVariables(strings.TrimPrefix(path+"."+pathWord(e.Key.Value), "."), e.Value)
	}
	return v
}

func (r *reader) variable(path string, v Value) (defaults string, _ *Variable) {
	template, err := scalar.ParseTemplate(v.Text)
	defaults, _ = template.Defaults()
	found := &Variable{Key: path, Text: v.Text, Pos: v.Pos, broken: err != nil}
	for _, p := range template.References() {
		found.References = append(found.References, Reference{p.Name, p.Text, p.HasDefault})
	}
	if err != nil {
		r.Errorf(v.Pos, "%v", err).Hintf("write ${NAME} or ${NAME:-default}; or %s", escapeHint)
	} else if found.References == nil {
		return defaults, nil
	}
	return defaults, found
}

// fixedKey returns the text of a key. As none can be a variable, a near miss is text.
func (r *reader) fixedKey(k Text) string {
	template, _ := scalar.ParseTemplate(k.Value)
	if len(template.References()) > 0 {
		r.Errorf(k.Pos, "a key shapes the generated code, so it cannot be a variable").Hintf("%s", escapeHint)
		return k.Value
	}
	text, _ := template.Defaults()
	return text
}

// itemName is how a path refers to the ith item of a list.
func itemName(item Value, i int) string {
	for _, e := range item.Entries {
		if foldedKey(e) == "name" && e.Value.Text != "" {
			return pathWord(e.Value.Text)
		}
	}
	return strconv.Itoa(i)
}

// pathWord keeps a path short and on one line, whatever the spec's keys and names are.
func pathWord(text string) string {
	if quoted := quote(text); quoted != `"`+text+`"` {
		return quoted
	}
	return text
}
