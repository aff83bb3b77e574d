package vet

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// directive silences the warnings of its line, and of what that line calls.
const directive = "loopgen:ignore"

// Errors returns those in the code of p, or nil. The plan may have errors of its own.
func Errors(p *plan.Plan, neighbours Neighbours) error {
	f := newFlow(newChecker(p))
	f.checkRoutes(neighbours)
	before := len(f.errors)
	f.checkOffLoop()
	if len(f.errors) == before { // or the same races would be reported twice
		f.checkUnaskedOverlap()
	}
	f.checkScratchInMessages()
	f.checkEarlyEncoding()
	f.checkUnbuilt()
	f.checkCloses()

	byFile := map[string]*diag.List{}
	for _, d := range f.errors {
		if byFile[d.Pos.Filename] == nil {
			byFile[d.Pos.Filename] = new(diag.List)
		}
		*byFile[d.Pos.Filename].Errorf(d.Pos, "") = *d
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		source, _ := os.ReadFile(name) // without it, there is only no excerpt
		errs = append(errs, byFile[name].Err(name, source))
	}
	return errors.Join(errs...)
}

// Warnings returns the text of each, in the order of the source.
func Warnings(p *plan.Plan) []string {
	c := newChecker(p)
	c.checkBlocking()
	c.checkBorrowing()
	c.checkCrossing()
	c.checkGoroutines()
	c.checkUnanswered()
	c.checkUnordered()
	c.checkAskedOverlap()
	c.checkUnlisted()
	c.checkRivals()
	c.checkUncalled()
	c.checkLifecycle()
	c.checkExcluded()
	return c.warnings()
}

// Excluded returns only the warnings about files that the build leaves out. The
// plan may have errors, which they may explain.
func Excluded(p *plan.Plan) []string {
	c := newChecker(p)
	c.checkExcluded()
	return c.warnings()
}

func (c *checker) warnings() (texts []string) {
	sources := map[string][]byte{}
	for _, pos := range slices.SortedFunc(maps.Keys(c.found), c.compare) {
		name := c.Fset.Position(pos).Filename
		if _, read := sources[name]; !read {
			sources[name], _ = os.ReadFile(name) // without it, there is only no excerpt
		}
		texts = append(texts, c.found[pos].Warning(sources[name]))
	}
	return texts
}

// A checker knows the user's code, which may have type errors: part of it is yet
// to be generated.
type checker struct {
	*plan.Source
	plan      *plan.Plan
	functions map[*types.Func]*function
	methods   map[types.Type]map[string]*types.Func
	aliases   map[types.Object]ast.Expr // what each local variable is, unless it is assigned again
	ignored   map[line]bool
	uses      map[types.Object][]use
	roots     []use                          // one for each package
	found     map[token.Pos]*diag.Diagnostic // the warnings
	errors    []*diag.Diagnostic
}

type line struct {
	file   string
	number int
}

// A function is a declaration or a literal whose body can be read.
type function struct {
	name      string
	pos       token.Pos
	signature *types.Signature
	body      *ast.BlockStmt
	info      *types.Info
}

// A use is a name or a selector, with the types of its package.
type use struct {
	inspector.Cursor
	info *types.Info
}

// A step is the last of a chain of calls, or the reason that the chain begins.
type step struct {
	before *step
	pos    token.Pos
	text   string
}

func (s *step) calls(at ast.Node, f *function) *step {
	return &step{s, at.Pos(), "that calls " + f.name}
}

func newChecker(p *plan.Plan) *checker {
	c := &checker{
		Source: &p.Source, plan: p, functions: map[*types.Func]*function{}, aliases: map[types.Object]ast.Expr{},
		methods: map[types.Type]map[string]*types.Func{}, ignored: map[line]bool{}, found: map[token.Pos]*diag.Diagnostic{},
		uses: map[types.Object][]use{},
	}
	for _, pkg := range c.Packages {
		// A protocol's code is known by its traits, as a built-in is.
		files := slices.DeleteFunc(slices.Clone(pkg.Syntax), func(f *ast.File) bool { return builtin.InProtocolFile(c.Fset, f.Pos()) })
		for _, file := range files {
			c.index(pkg.TypesInfo, file)
		}
		c.indexUses(pkg.TypesInfo, files)
	}
	return c
}

func (c *checker) indexDirectives(file *ast.File) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if strings.Contains(comment.Text, directive) {
				c.ignored[c.lineOf(comment.Pos())] = true
			}
		}
	}
}

func (c *checker) index(info *types.Info, file *ast.File) {
	c.indexDirectives(file)
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if obj, ok := info.Defs[n.Name].(*types.Func); ok && n.Body != nil {
				c.functions[obj] = &function{obj.Name(), obj.Pos(), obj.Signature(), n.Body, info}
			}
		case *ast.AssignStmt:
			for i, left := range n.Lhs {
				if id, ok := left.(*ast.Ident); ok && info.Defs[id] != nil && len(n.Lhs) == len(n.Rhs) {
					c.aliases[info.Defs[id]] = n.Rhs[i]
				} else if ok {
					delete(c.aliases, info.Uses[id])
				}
			}
		}
	}
}

func (c *checker) indexUses(info *types.Info, files []*ast.File) {
	root := inspector.New(files).Root()
	c.roots = append(c.roots, use{root, info})
	for cursor := range root.Preorder((*ast.Ident)(nil)) {
		obj := origin(info.Uses[cursor.Node().(*ast.Ident)])
		switch cursor.ParentEdgeKind() {
		case edge.KeyValueExpr_Key:
		case edge.SelectorExpr_Sel:
			c.uses[obj] = append(c.uses[obj], use{cursor.Parent(), info})
		default:
			c.uses[obj] = append(c.uses[obj], use{cursor, info})
		}
	}
}

// resolve says which function e stands for: one that is declared, one whose body
// can be read, both or neither.
func (c *checker) resolve(info *types.Info, e ast.Expr) (*types.Func, *function) {
	switch e := ast.Unparen(e).(type) {
	case nil:
		return nil, nil
	case *ast.FuncLit:
		if signature, ok := info.TypeOf(e).(*types.Signature); ok {
			return nil, &function{"a function literal", e.Pos(), signature, e.Body, info}
		}
	case *ast.Ident:
		if same := c.aliases[info.Uses[e]]; same != nil {
			return c.resolve(info, same)
		}
	}
	if obj, ok := typeutil.Callee(info, &ast.CallExpr{Fun: e}).(*types.Func); ok {
		return obj, c.functions[obj.Origin()]
	}
	return nil, nil
}

// functionsIn returns the function that e is, or those that e returns if it is a call.
func (c *checker) functionsIn(e operand) (all []*function) {
	if _, f := c.resolve(e.info, e.Expr); f != nil {
		return []*function{f}
	}
	call, ok := c.unalias(e.info, e.Expr).(*ast.CallExpr)
	if !ok {
		return nil
	}
	if _, maker := c.resolve(e.info, call.Fun); maker != nil {
		for _, result := range maker.returned(0) {
			if _, f := c.resolve(maker.info, result.Expr); f != nil {
				all = append(all, f)
			}
		}
	}
	return all
}

// anyCall reports whether n has a call of a function for which is returns true.
func (c *checker) anyCall(info *types.Info, n ast.Node, is func(*types.Func, *function) bool) bool {
	for n := range ast.Preorder(n) {
		if call, ok := n.(*ast.CallExpr); ok && is(c.resolve(info, call.Fun)) {
			return true
		}
	}
	return false
}

// unalias returns what e was defined as, if it is a variable that stays the same.
func (c *checker) unalias(info *types.Info, e ast.Expr) ast.Expr {
	if id, ok := e.(*ast.Ident); ok && c.aliases[info.Uses[id]] != nil {
		return c.unalias(info, c.aliases[info.Uses[id]])
	}
	return e
}

// method returns a method of t or *t, which may be promoted, or nil.
func (c *checker) method(t types.Type, name string) *types.Func {
	t, _ = gotype.Deref(t)
	if c.methods[t] == nil { // a search for each of a handler's routes would be quadratic
		c.methods[t] = map[string]*types.Func{}
		for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
			if f, ok := selection.Obj().(*types.Func); ok {
				c.methods[t][f.Name()] = f.Origin()
			}
		}
	}
	return c.methods[t][name]
}

func (c *checker) isOwn(pkg *types.Package) bool {
	return slices.ContainsFunc(c.Packages, func(p *packages.Package) bool { return p.Types == pkg })
}

// isDescribed reports whether f, which may be nil, was generated for a protocol.
func (c *checker) isDescribed(f *types.Func) bool { return builtin.IsDescribed(c.Fset, f) }

// reusesMemory reports whether f is a Decode whose messages point into its codec.
func (c *checker) reusesMemory(f *types.Func) bool {
	return f != nil && f.Name() == "Decode" && (builtin.OfMethod(f).Scratch || c.isDescribed(f))
}

// cursor returns the place of f's body.
func (c *checker) cursor(f *function) inspector.Cursor {
	i := slices.IndexFunc(c.roots, func(root use) bool { return root.info == f.info })
	body, _ := c.roots[i].FindByPos(f.body.Pos(), f.body.End())
	return body
}

func (c *checker) lineOf(pos token.Pos) line {
	position := c.Fset.Position(pos)
	return line{position.Filename, position.Line}
}

func (c *checker) silenced(n ast.Node) bool { return c.ignored[c.lineOf(n.Pos())] }

// compare does not go by Pos, as files are parsed in any order.
func (c *checker) compare(a, b token.Pos) int {
	return cmp.Or(cmp.Compare(c.Fset.Position(a).Filename, c.Fset.Position(b).Filename), cmp.Compare(a, b))
}

// warn keeps the first warning at each place.
func (c *checker) warn(at ast.Node, chain *step, fix, format string, args ...any) {
	if c.found[at.Pos()] != nil || c.silenced(at) {
		return
	}
	d := c.describe(at, chain, fmt.Sprintf(format, args...))
	c.found[at.Pos()] = d.Hintf("%s; or if it is safe, end the line with //%s", fix, directive)
}

func (c *checker) fail(d *diag.Diagnostic) { c.errors = append(c.errors, d) }

func (c *checker) describe(at ast.Node, chain *step, message string) *diag.Diagnostic {
	return c.trace(&diag.Diagnostic{Pos: c.Position(at.Pos()), Message: message}, chain)
}

// trace gives d, which has no notes, one for each step of chain.
func (c *checker) trace(d *diag.Diagnostic, chain *step) *diag.Diagnostic {
	for ; chain != nil; chain = chain.before {
		d.Notef(c.Position(chain.pos), "%s", chain.text)
	}
	slices.Reverse(d.Notes)
	return d
}
