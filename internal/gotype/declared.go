package gotype

import (
	"go/ast"
	"go/types"
	"strings"
)

// A Declaration is a name at the top of a file, or that of a method.
type Declaration struct {
	*ast.Ident
	Receiver string   // the name of a method's type
	Type     ast.Expr // what a type is declared as
}

// Key spells a method as T.M.
func (d Declaration) Key() string { return strings.TrimPrefix(d.Receiver+"."+d.Name, ".") }

// Declarations lists those of a file, which need not compile. Its imports are not among them.
func Declarations(file *ast.File) (all []Declaration) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			d := Declaration{Ident: n.Name}
			if n.Recv.NumFields() > 0 {
				d.Receiver, _, _ = strings.Cut(strings.Trim(types.ExprString(n.Recv.List[0].Type), "(*)"), "[")
			}
			all = append(all, d)
		case *ast.TypeSpec:
			all = append(all, Declaration{Ident: n.Name, Type: n.Type})
		case *ast.ValueSpec:
			for _, name := range n.Names {
				all = append(all, Declaration{Ident: name})
			}
		}
		return false
	})
	return all
}
