package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/loopgen/loopgen/internal/builtin"
)

// A comparison holds a string, which may be a pattern, against others.
type comparison struct {
	subject source // none for PathValue, where it is the request's pattern
	against source
	*relation
}

// A relation is how a pattern can match a constant.
type relation struct {
	holds   func(pattern, constant string) bool
	failure string // a format for the constant
}

var (
	equal       = &relation{func(a, b string) bool { return a == b }, "no route is %q"}
	hasPrefix   = &relation{strings.HasPrefix, "no route begins with %q"}
	hasSuffix   = &relation{strings.HasSuffix, "no route ends with %q"}
	contains    = &relation{strings.Contains, "no route contains %q"}
	hasWildcard = &relation{func(pattern, name string) bool { return slices.Contains(wildcards(pattern), name) }, "no route that comes here has a wildcard %q"}
	matches     = &relation{func(pattern, expression string) bool {
		ok, err := regexp.MatchString(expression, pattern)
		return ok || err != nil
	}, "no route matches %q"}

	// byFunction has those of package strings.
	byFunction = map[string]*relation{
		"Compare": equal, "EqualFold": {strings.EqualFold, equal.failure},
		"HasPrefix": hasPrefix, "CutPrefix": hasPrefix, "HasSuffix": hasSuffix, "CutSuffix": hasSuffix,
		"Contains": contains, "Index": contains, "LastIndex": contains,
	}

	pathValue    = set{"net/http.Request": "PathValue"}
	setPathValue = set{"net/http.Request": "SetPathValue"}
)

func wildcards(pattern string) (names []string) {
	for segment := range strings.SplitSeq(pattern, "/") {
		if name, ok := strings.CutPrefix(segment, "{"); ok && name != "$}" {
			names = append(names, strings.TrimSuffix(strings.TrimSuffix(name, "}"), "..."))
		}
	}
	return names
}

// comparisons returns those that u makes, if any.
func (c *checker) comparisons(u use) []comparison {
	whole := func(e ast.Expr) source { return source{operand: operand{e, u.info}} }
	var x, y ast.Expr
	if e, ok := u.Node().(ast.Expr); ok && u.ParentEdgeKind() == edge.CaseClause_List {
		if s, ok := u.Parent().Parent().Parent().Node().(*ast.SwitchStmt); ok && s.Tag != nil {
			x, y = s.Tag, e
		}
	}
	if n, ok := u.Node().(*ast.BinaryExpr); ok && (n.Op == token.EQL || n.Op == token.NEQ) {
		x, y = n.X, n.Y
	}
	if x != nil && isString(u.info, x) {
		return []comparison{{whole(x), whole(y), equal}, {whole(y), whole(x), equal}}
	}
	switch n := u.Node().(type) {
	case *ast.IndexExpr:
		if isString(u.info, n.Index) && is[*types.Map](u.info.TypeOf(n.X)) && u.ParentEdgeKind() != edge.AssignStmt_Lhs {
			return []comparison{{whole(n.Index), source{operand: operand{n.X, u.info}, from: keys}, equal}}
		}
	case *ast.CallExpr:
		obj, _ := c.resolve(u.info, n.Fun)
		method, _ := ast.Unparen(n.Fun).(*ast.SelectorExpr)
		switch args := n.Args; {
		case len(args) == 0 || !isString(u.info, args[len(args)-1]):
		case builtin.OfFunc(obj).Wildcard, pathValue.has(obj):
			return []comparison{{against: whole(args[len(args)-1]), relation: hasWildcard}}
		case len(args) == 1 && method != nil && set{"regexp.Regexp": "MatchString"}.has(obj):
			return []comparison{{whole(args[0]), whole(method.X), matches}}
		case len(args) != 2:
		case set{"slices": "BinarySearch Contains Index"}.has(obj):
			return []comparison{{whole(args[1]), source{operand: operand{args[0], u.info}, from: elements}, equal}}
		case set{"regexp": "MatchString"}.has(obj):
			return []comparison{{whole(args[1]), whole(args[0]), matches}}
		case set{"strings": "Compare EqualFold"}.has(obj):
			by := byFunction[obj.Name()]
			return []comparison{{whole(args[0]), whole(args[1]), by}, {whole(args[1]), whole(args[0]), by}}
		case set{"strings": "*"}.has(obj) && byFunction[obj.Name()] != nil:
			return []comparison{{whole(args[0]), whole(args[1]), byFunction[obj.Name()]}}
		}
	}
	return nil
}

func isString(info *types.Info, e ast.Expr) bool {
	t, ok := under(info.TypeOf(e)).(*types.Basic)
	return ok && t.Info()&types.IsString != 0
}
