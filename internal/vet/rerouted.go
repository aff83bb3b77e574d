package vet

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
)

// registers reports whether a call may give a handler to a router.
func (m *routeMap) registers(info *types.Info, call *ast.CallExpr) bool {
	obj, own := m.resolve(info, call.Fun)
	if obj == nil || own != nil || (set{"net/http": "*"}).has(obj) && !strings.HasPrefix(obj.Name(), "Handle") {
		return false
	}
	return slices.ContainsFunc(slices.Collect(obj.Signature().Params().Variables()), func(p *types.Var) bool {
		t := p.Type()
		if list, ok := t.(*types.Slice); ok {
			t = list.Elem()
		}
		return takesHTTPRequest(t) || gotype.Is(t, "net/http", "Handler")
	})
}

func takesHTTPRequest(t types.Type) bool {
	signature, ok := under(t).(*types.Signature)
	return ok && slices.ContainsFunc(slices.Collect(signature.Params().Variables()), func(p *types.Var) bool {
		elem, _ := gotype.Deref(p.Type())
		return gotype.Is(elem, "net/http", "Request")
	})
}

// mayBeRerouted reports whether u is in a literal that a router may call, or runs
// after its function has handed the request on: a ServeMux changes it in place.
func (m *routeMap) mayBeRerouted(u, declaration use) bool {
	inOrder := declaration.Node() // the code around u that runs in the order that it is written
	for at := range u.Enclosing((*ast.FuncLit)(nil), (*ast.DeferStmt)(nil)) {
		if literal, ok := at.Node().(*ast.FuncLit); ok && m.routers && takesHTTPRequest(u.info.TypeOf(literal)) {
			return true
		}
		if within(at.Node(), inOrder) {
			inOrder = at.Node()
		}
	}
	for at := range declaration.Preorder((*ast.CallExpr)(nil)) {
		call := at.Node().(*ast.CallExpr)
		mayBeEarlier := call.End() <= u.Node().Pos() || !within(call, inOrder) && !within(u.Node(), call)
		if mayBeEarlier && m.handsOn(u.info, call, maxCalls) {
			return true
		}
	}
	return false
}

// handsOn reports whether a call may give its request to a handler that is not known.
func (m *routeMap) handsOn(info *types.Info, call *ast.CallExpr, depth int) bool {
	if info.Types[call.Fun].IsType() || !takesHTTPRequest(info.TypeOf(call.Fun)) {
		return false
	}
	obj, own := m.resolve(info, call.Fun)
	if own == nil {
		return obj == nil || obj.Name() == "ServeHTTP" || !isStandard(obj)
	}
	for n := range ast.Preorder(own.body) {
		if inner, ok := n.(*ast.CallExpr); ok && depth > 0 && m.handsOn(own.info, inner, depth-1) {
			return true
		}
	}
	return false
}
