package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// A flow has, for each variable, field and parameter, all that is ever put in it.
// It ignores the order of statements, and which value a field is of.
type flow struct {
	*checker
	sources map[types.Object][]source
	params  map[types.Object]parameter
	callers map[*ast.BlockStmt][]use
}

// An operand is an expression, with the types of its package.
type operand struct {
	ast.Expr
	info *types.Info
}

// A source is something that is put in a variable. Its expression is nil if that
// cannot be told.
type source struct {
	operand
	result int      // of the expression, if it has several
	from   string   // the part of the expression that is taken
	into   string   // the part of the variable that is set
	left   ast.Expr // what is assigned to; nil in a declaration or a literal
}

// The parts of a list or a map. A path of them leads into nested ones.
const (
	keys     = "k"
	elements = "e"
)

// A parameter is one of a function whose body can be read. The receiver is -1.
type parameter struct {
	of    *function
	index int
}

func newFlow(c *checker) *flow {
	f := &flow{checker: c, sources: map[types.Object][]source{}, params: map[types.Object]parameter{}, callers: map[*ast.BlockStmt][]use{}}
	for _, declared := range c.functions {
		f.addParams(declared)
	}
	for _, root := range c.roots {
		for at := range root.Preorder() {
			f.add(use{at, root.info})
		}
	}
	return f
}

func (f *flow) addParams(of *function) {
	if receiver := of.signature.Recv(); receiver != nil {
		f.params[receiver] = parameter{of, -1}
	}
	for i := range of.signature.Params().Len() {
		f.params[of.signature.Params().At(i)] = parameter{of, i}
	}
}

func (f *flow) add(u use) {
	switch n := u.Node().(type) {
	case *ast.FuncLit:
		if _, literal := f.resolve(u.info, n); literal != nil {
			f.addParams(literal)
		}
	case *ast.CallExpr:
		f.addCall(u, n)
	case *ast.ValueSpec:
		for i, name := range n.Names {
			if len(n.Values) > 0 {
				f.put(u.info.Defs[name], nth(u.info, n.Values, i))
			}
		}
	case *ast.AssignStmt:
		for i, left := range n.Lhs {
			s := nth(u.info, n.Rhs, i)
			if n.Tok != token.ASSIGN && n.Tok != token.DEFINE {
				s = source{}
			}
			f.assign(u.info, left, s)
		}
	case *ast.IncDecStmt:
		f.assign(u.info, n.X, source{})
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			f.assign(u.info, n.X, source{})
		}
	case *ast.RangeStmt:
		f.assign(u.info, n.Key, source{operand: operand{n.X, u.info}, from: keys})
		f.assign(u.info, n.Value, source{operand: operand{n.X, u.info}, from: elements})
	case *ast.CompositeLit:
		f.addLiteral(u.info, n)
	}
}

// nth returns what the ith variable of an assignment gets.
func nth(info *types.Info, values []ast.Expr, i int) source {
	if i < len(values) && len(values) > 1 {
		return source{operand: operand{values[i], info}}
	}
	return source{operand: operand{values[0], info}, result: i}
}

var searchers = set{"slices": "ContainsFunc IndexFunc"}

func (f *flow) addCall(u use, call *ast.CallExpr) {
	obj, callee := f.resolve(u.info, call.Fun)
	if callee != nil {
		f.callers[callee.body] = append(f.callers[callee.body], u)
	}
	if searchers.has(obj) && len(call.Args) == 2 {
		if _, test := f.resolve(u.info, call.Args[1]); test != nil && test.signature.Params().Len() == 1 {
			f.put(test.signature.Params().At(0), source{operand: operand{call.Args[0], u.info}, from: elements})
		}
	}
}

func (f *flow) addLiteral(info *types.Info, literal *ast.CompositeLit) {
	t := under(info.TypeOf(literal))
	if pointer, ok := t.(*types.Pointer); ok { // in a list of pointers
		t = pointer.Elem().Underlying()
	}
	fields, ok := t.(*types.Struct)
	if !ok {
		return
	}
	for i, e := range literal.Elts {
		if pair, keyed := e.(*ast.KeyValueExpr); keyed {
			f.put(variable(info, pair.Key), source{operand: operand{pair.Value, info}})
		} else if i < fields.NumFields() {
			f.put(fields.Field(i).Origin(), source{operand: operand{e, info}})
		}
	}
}

func (f *flow) assign(info *types.Info, left ast.Expr, s source) {
	if index, ok := ast.Unparen(left).(*ast.IndexExpr); ok {
		f.assign(info, index.X, source{operand: operand{index.Index, info}, into: keys})
		s.into = elements + s.into
		f.assign(info, index.X, s)
		return
	}
	s.left = left
	if s.Expr == nil {
		s.info = info
	}
	f.put(variable(info, left), s)
}

func (f *flow) put(v types.Object, s source) {
	if v != nil {
		f.sources[v] = append(f.sources[v], s)
	}
}

// variable returns the variable or the field that e names, or nil.
func variable(info *types.Info, e ast.Expr) types.Object {
	e = ast.Unparen(e)
	if s, ok := e.(*ast.SelectorExpr); ok {
		e = s.Sel
	}
	if id, ok := e.(*ast.Ident); ok {
		if v, ok := info.ObjectOf(id).(*types.Var); ok {
			return v.Origin()
		}
	}
	return nil
}

// arguments returns what a call gives for p: several, if p is variadic.
func (p parameter) arguments(at use) (given []source) {
	call := at.Node().(*ast.CallExpr)
	args := call.Args
	if p.of.signature.Recv() != nil {
		selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		selection := at.info.Selections[selector]
		switch {
		case selection != nil && selection.Kind() == types.MethodExpr:
		case selection != nil:
			args = slices.Concat([]ast.Expr{selector.X}, args)
		default: // a method value, whose receiver is elsewhere
			args = slices.Concat([]ast.Expr{nil}, args)
		}
		args = args[min(p.index+1, len(args)):]
	} else {
		args = args[min(p.index, len(args)):]
	}
	if !p.of.signature.Variadic() || p.index != p.of.signature.Params().Len()-1 || call.Ellipsis.IsValid() {
		if len(args) == 0 { // it is one of the results of another call
			return []source{{}}
		}
		return []source{{operand: operand{args[0], at.info}}}
	}
	for _, arg := range args {
		given = append(given, source{operand: operand{arg, at.info}, into: elements})
	}
	return given
}

// returned lists what f gives as its ith result.
func (f *function) returned(i int) (all []source) {
	ast.Inspect(f.body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			if len(n.Results) == 0 {
				all = append(all, source{})
			} else {
				all = append(all, nth(f.info, n.Results, i))
			}
		}
		return true
	})
	return all
}

// enclosing returns the top-level function or variables that at is in.
func enclosing(at inspector.Cursor) (outer inspector.Cursor) {
	for outer = range at.Enclosing((*ast.FuncDecl)(nil), (*ast.ValueSpec)(nil)) {
	}
	return outer
}
