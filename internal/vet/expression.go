package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"

	"github.com/loopgen/loopgen/internal/gotype"
)

// eval returns the value of e, which may be nil, and checks the calls in it.
func (f *frame) eval(e ast.Expr) value {
	if e == nil {
		return value{}
	}
	var v value
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.eval(e.X)
	case *ast.CompositeLit:
		return f.composite(e)
	case *ast.FuncLit:
		v = f.captured(e)
		f.runLiteral(e, nil) // a store in it is as bad whenever it runs
		return v
	case *ast.CallExpr:
		return at(f.call(e), 0)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return f.address(e.X)
		}
		f.eval(e.X)
	case *ast.BinaryExpr:
		f.eval(e.X)
		f.eval(e.Y)
	case *ast.Ident:
		v = f.vars[f.info.Uses[e]]
		v.lasting = v.lasting || f.outlives(f.info.Uses[e])
	case *ast.SelectorExpr:
		if selection := f.info.Selections[e]; selection != nil {
			v = f.eval(e.X).field(pathOf(selection))
			if selection.Kind() == types.FieldVal && !is[*types.Pointer](selection.Type()) {
				v = v.parked(false)
			}
		} else {
			v = f.eval(e.Sel)
		}
	case *ast.StarExpr:
		v = f.eval(e.X).parked(false)
	case *ast.TypeAssertExpr:
		v = f.eval(e.X)
	case *ast.IndexExpr:
		v = f.eval(e.X)
	case *ast.SliceExpr:
		v = f.eval(e.X)
		if isEmptied(f.info, e) {
			v.borrowed = nil
		}
	}
	v.from = e
	if tuple, ok := f.info.TypeOf(e).(*types.Tuple); ok { // v, ok := ...
		return v.as(tuple.At(0).Type())
	}
	return v.as(f.info.TypeOf(e))
}

// evalAll returns n values, from as many expressions or from one call.
func (f *frame) evalAll(list []ast.Expr, n int) []value {
	values := make([]value, n)
	for i, e := range list[:min(n, len(list))] {
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && len(list) == 1 {
			copy(values, f.call(call))
		} else {
			values[i] = f.eval(e)
		}
	}
	return values
}

func (f *frame) address(e ast.Expr) value {
	v := f.eval(e)
	v.lasting = f.placeOf(e).lasting
	return v
}

// isEmptied reports whether e is x[:0].
func isEmptied(info *types.Info, e *ast.SliceExpr) bool {
	high := info.Types[e.High].Value
	return high != nil && high.String() == "0"
}

// pathOf returns the fields that a selection goes through, embedded ones too.
func pathOf(s *types.Selection) string {
	indexes := s.Index()
	if s.Kind() != types.FieldVal {
		indexes = indexes[:len(indexes)-1]
	}
	return pathAlong(s.Recv(), indexes)
}

func pathAlong(t types.Type, indexes []int) (path string) {
	for _, i := range indexes {
		t, _ = gotype.Deref(t.Underlying())
		fields, ok := t.Underlying().(*types.Struct)
		if !ok {
			break
		}
		path, t = path+fields.Field(i).Name()+".", fields.Field(i).Type()
	}
	return path
}

func (f *frame) composite(e *ast.CompositeLit) (v value) {
	t, _ := gotype.Deref(f.info.TypeOf(e))
	fields, isStruct := under(t).(*types.Struct)
	for i, element := range e.Elts {
		var path string
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
			if isStruct {
				path = types.ExprString(pair.Key) + "."
			}
		} else if isStruct && i < fields.NumFields() {
			path = fields.Field(i).Name() + "."
		}
		v = v.plus(path, f.eval(element))
	}
	return v
}

// deferred is eval for what runs later. Its body is not checked, since the
// capture is the mistake.
func (f *frame) deferred(e ast.Expr) value {
	if lit, ok := ast.Unparen(e).(*ast.FuncLit); ok {
		return f.captured(lit)
	}
	return f.eval(e)
}

// captured returns a borrowed value if code uses borrowed bytes of the
// function around it. Their length, and the fields beside them, are safe to use.
func (f *frame) captured(code ast.Expr) (v value) {
	ast.Inspect(code, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if id, ok := n.Fun.(*ast.Ident); ok && (id.Name == "len" || id.Name == "cap") {
				return false
			}
		case *ast.SelectorExpr, *ast.Ident:
			e := n.(ast.Expr)
			if !isPath(e) {
				return true
			}
			if root := f.placeOf(e).root; root != nil && root.Pos() < code.Pos() && !v.isBorrowed() && f.eval(e).isBorrowed() {
				if s, ok := e.(*ast.SelectorExpr); ok && f.info.Selections[s].Kind() == types.MethodVal {
					e = s.X
				}
				v = value{borrowed: allBorrowed.borrowed, from: e}
			}
			return false
		}
		return true
	})
	return v
}

// runLiteral runs a function that shares this one's variables.
func (f *frame) runLiteral(lit ast.Expr, args []value) outcome {
	_, literal := f.resolve(f.info, lit)
	if literal == nil {
		return outcome{}
	}
	inner := &frame{tracer: f.tracer, function: literal, chain: f.chain, callback: f.callback, awaited: f.waitsAfter(lit), vars: maps.Clone(f.vars)}
	o := inner.run(args)
	f.vars = inner.vars
	return o
}
