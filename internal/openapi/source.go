package openapi

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// A source answers from the text of the program what its types cannot.
type source struct {
	plan.Source
	own       map[*types.Package]bool
	bodies    map[*types.Func]body
	constants map[*types.TypeName][]*types.Const // the exported ones, as they are declared
	methods   map[types.Type]map[string]*types.Func
	comments  map[string]map[declaration]*ast.CommentGroup // by import path
}

type body struct {
	*ast.BlockStmt
	info *types.Info
}

// A declaration is as much as export data says of where a name is declared.
type declaration struct {
	file string
	line int
	name string
}

func newSource(of plan.Source) *source {
	s := &source{
		Source: of, own: map[*types.Package]bool{}, bodies: map[*types.Func]body{}, constants: map[*types.TypeName][]*types.Const{},
		methods: map[types.Type]map[string]*types.Func{}, comments: map[string]map[declaration]*ast.CommentGroup{},
	}
	for _, pkg := range of.Packages {
		s.own[pkg.Types], s.comments[pkg.PkgPath] = true, s.index(pkg.Syntax)
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				s.add(decl, pkg.TypesInfo)
			}
		}
	}
	return s
}

func (s *source) add(decl ast.Decl, info *types.Info) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if f, ok := info.Defs[decl.Name].(*types.Func); ok && decl.Body != nil {
			s.bodies[f] = body{decl.Body, info}
		}
	case *ast.GenDecl:
		for n := range ast.Preorder(decl) {
			id, _ := n.(*ast.Ident)
			c, ok := info.Defs[id].(*types.Const)
			if !ok || !c.Exported() || c.Val().Kind() == constant.Unknown {
				continue
			}
			if named := gotype.Named(c.Type()); named != nil && named.Obj().Pkg() == c.Pkg() {
				s.constants[named.Obj()] = append(s.constants[named.Obj()], c)
			}
		}
	}
}

func (s *source) owns(obj types.Object) bool { return s.own[obj.Pkg()] }

// constantsOf returns the values of those of a named type. They are no enum, since nothing
// keeps a value to them.
func (s *source) constantsOf(t types.Type) (values []json.RawMessage) {
	if named := gotype.Named(t); named != nil {
		for _, c := range s.constants[named.Obj()] {
			values = append(values, jsonOf(c.Val()))
		}
	}
	return values
}

// method returns one of t or *t, or nil. A search for each of a type's routes would be quadratic.
func (s *source) method(t types.Type, name string) *types.Func {
	if s.methods[t] == nil {
		s.methods[t] = map[string]*types.Func{}
		for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
			s.methods[t][selection.Obj().Name()] = selection.Obj().(*types.Func).Origin()
		}
	}
	return s.methods[t][name]
}

// constantResults returns the integers that f returns, or nil unless all are constants.
func (s *source) constantResults(f *types.Func) (results []int) {
	b, known := s.bodies[f]
	if !known {
		return nil
	}
	ast.Inspect(b.BlockStmt, func(n ast.Node) bool {
		if r, ok := n.(*ast.ReturnStmt); ok {
			if known = known && len(r.Results) == 1 && b.info.Types[r.Results[0]].Value != nil; known {
				value, _ := constant.Int64Val(constant.ToInt(b.info.Types[r.Results[0]].Value))
				results = append(results, int(value))
			}
		}
		_, literal := n.(*ast.FuncLit)
		return !literal
	})
	if !known {
		return nil
	}
	slices.Sort(results)
	return slices.Compact(results)
}

// commentOf returns the one on the declaration of obj, or nil.
func (s *source) commentOf(obj types.Object) *ast.CommentGroup {
	if obj.Pkg() == nil {
		return nil
	}
	path := obj.Pkg().Path()
	if s.comments[path] == nil { // a dependency, whose types came with no syntax
		var files []*ast.File
		for _, name := range s.Files(path) {
			if file, err := parser.ParseFile(s.Fset, name, nil, parser.ParseComments|parser.SkipObjectResolution); err == nil {
				files = append(files, file)
			}
		}
		s.comments[path] = s.index(files)
	}
	return s.comments[path][s.declaration(obj.Pos(), obj.Name())]
}

func (s *source) declaration(pos token.Pos, name string) declaration {
	at := s.Fset.Position(pos)
	return declaration{filepath.Base(at.Filename), at.Line, name}
}

func (s *source) index(files []*ast.File) map[declaration]*ast.CommentGroup {
	comments := map[declaration]*ast.CommentGroup{}
	add := func(comment *ast.CommentGroup, names ...*ast.Ident) {
		for _, name := range names {
			if comment != nil {
				comments[s.declaration(name.Pos(), name.Name)] = comment
			}
		}
	}
	for _, file := range files {
		var outer *ast.CommentGroup // of a declaration with no parentheses
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				add(n.Doc, n.Name)
			case *ast.GenDecl:
				if outer = n.Doc; n.Lparen.IsValid() {
					outer = nil
				}
			case *ast.TypeSpec:
				add(cmp.Or(n.Doc, outer, n.Comment), n.Name)
			case *ast.ValueSpec:
				add(cmp.Or(n.Doc, outer), n.Names...)
			case *ast.Field:
				add(cmp.Or(n.Doc, n.Comment), n.Names...)
			}
			return true
		})
	}
	return comments
}
