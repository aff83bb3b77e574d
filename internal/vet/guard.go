package vet

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// branches are the routes for which a condition may be true, and may be false.
type branches struct{ yes, no routeSet }

// guards returns the routes that the conditions around u let through.
func (m *routeMap) guards(u use) routeSet {
	passing := m.all
	for at := range u.Enclosing() {
		if is := at.ParentEdgeKind(); is != edge.Invalid {
			passing = passing.and(m.passing(use{at, u.info}, is))
		}
	}
	return passing
}

// passing returns the routes that come from u's parent to u.
func (m *routeMap) passing(u use, is edge.Kind) routeSet {
	parent := u.Parent()
	child := func(of inspector.Cursor, k edge.Kind) branches { return m.branches(use{of.ChildAt(k, -1), u.info}) }
	passing := m.all
	switch is {
	case edge.IfStmt_Body:
		return child(parent, edge.IfStmt_Cond).yes
	case edge.IfStmt_Else:
		return child(parent, edge.IfStmt_Cond).no
	case edge.BinaryExpr_Y:
		switch parent.Node().(*ast.BinaryExpr).Op {
		case token.LAND:
			return child(parent, edge.BinaryExpr_X).yes
		case token.LOR:
			return child(parent, edge.BinaryExpr_X).no
		}
	case edge.CaseClause_Body:
		passing = m.entering(use{parent, u.info})
	case edge.BlockStmt_List:
	default:
		return passing
	}
	for before, ok := u.PrevSibling(); ok && !isLabelled(u.Node()) && !isLabelled(before.Node()); before, ok = before.PrevSibling() {
		if s, isIf := before.Node().(*ast.IfStmt); isIf && leaves(s.Body) {
			passing = passing.and(child(before, edge.IfStmt_Cond).no)
		}
	}
	return passing
}

func isLabelled(n ast.Node) bool {
	_, ok := n.(*ast.LabeledStmt)
	return ok
}

// leaves reports whether a block ends by returning.
func leaves(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	_, returns := block.List[len(block.List)-1].(*ast.ReturnStmt)
	return returns
}

// entering returns the routes for which the body of a clause may run.
func (m *routeMap) entering(clause use) routeSet {
	if before, ok := clause.PrevSibling(); ok && jumps(before.Node().(ast.Stmt)) { // it may fall through
		return m.all
	}
	var matching routeSet
	for at := range clause.Children() {
		if at.ParentEdgeKind() == edge.CaseClause_List {
			matching = matching.or(m.branches(use{at, clause.info}).yes)
		}
	}
	if clause.Node().(*ast.CaseClause).List == nil || !isPlainSwitch(clause) {
		return m.all
	}
	return matching
}

// isPlainSwitch reports whether a clause is of a switch on a string, or on nothing.
func isPlainSwitch(clause use) bool {
	s, ok := clause.Parent().Parent().Node().(*ast.SwitchStmt)
	return ok && (s.Tag == nil || isString(clause.info, s.Tag))
}

// branches takes a condition, or a case of a switch.
func (m *routeMap) branches(u use) branches {
	b, known := m.outcomes[u.Node()]
	if !known {
		b = m.decide(u)
		m.outcomes[u.Node()] = b
	}
	return b
}

func (m *routeMap) decide(u use) branches {
	child := func(k edge.Kind) branches { return m.branches(use{u.ChildAt(k, -1), u.info}) }
	negated := false
	switch e := u.Node().(type) {
	case *ast.ParenExpr:
		return child(edge.ParenExpr_X)
	case *ast.UnaryExpr:
		x := child(edge.UnaryExpr_X)
		return branches{x.no, x.yes}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND:
			x, y := child(edge.BinaryExpr_X), child(edge.BinaryExpr_Y)
			return branches{x.yes.and(y.yes), x.no.or(y.no)}
		case token.LOR:
			x, y := child(edge.BinaryExpr_X), child(edge.BinaryExpr_Y)
			return branches{x.yes.or(y.yes), x.no.and(y.no)}
		}
		negated = e.Op == token.NEQ
	}
	for _, c := range m.comparisons(u) {
		if c.subject.Expr == nil || c.against.from != "" {
			continue
		}
		value, ok := m.constant(c.against.operand)
		if subject := m.textOf(c.subject, nil, nil); ok && subject.isPattern() && len(subject.patterns) == 1 && len(subject.literals) == 0 && !subject.netHTTP {
			yes := m.matching(subject.patterns, c.relation, value)
			if negated {
				return branches{m.all.without(yes), yes}
			}
			return branches{yes, m.all.without(yes)}
		}
	}
	return branches{m.all, m.all}
}

// matching returns the routes of whose patterns some form is so related to value.
func (m *routeMap) matching(forms []func(string) string, r *relation, value string) routeSet {
	return routesWhere(len(m.routes), func(i int) bool { return anyHolds(forms, r, m.routes[i].pattern, value) })
}

func anyHolds(forms []func(string) string, r *relation, pattern, value string) bool {
	return slices.ContainsFunc(forms, func(form func(string) string) bool { return r.holds(form(pattern), value) })
}
