package vet

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
)

// checkUnlisted warns of a parameter that looks like state but, for want of an
// entry in the spec, is a field of Config that nothing sets.
func (c *checker) checkUnlisted() {
	for _, p := range c.plan.Params {
		elem, pointer := gotype.Deref(p.Type)
		maker := c.constructorOf(elem)
		if maker == nil || len(c.uses[maker]) > 0 || c.setsConfig(p.Field) {
			continue
		}
		zero := "empty"
		if pointer {
			zero = "nil"
		}
		for _, user := range p.Users {
			for param := range user.Signature().Params().Variables() {
				if gotype.Exported(param.Name()) != p.Field || c.ignored[c.lineOf(param.Pos())] {
					continue
				}
				d := &diag.Diagnostic{Pos: c.Position(param.Pos())}
				d.Message = fmt.Sprintf("%s is not listed as state, so %s is Config.%s, which is %s unless the program sets it", gotype.String(elem), param.Name(), p.Field, zero)
				c.found[param.Pos()] = d.Notef(c.Position(maker.Pos()), "the server does not call %s", maker.Name()).
					Hintf("list it under state:, or, if the program sets Config.%s, end the line with //%s", p.Field, directive)
			}
		}
	}
}

// constructorOf returns the NewT of a type in a package that the spec names, or
// nil. Any other package's is more likely for main to call.
func (c *checker) constructorOf(t types.Type) *types.Func {
	named, ok := t.(interface{ Obj() *types.TypeName })
	if !ok || !c.isOwn(named.Obj().Pkg()) || !c.Names(c.plan.Spec, named.Obj().Pkg()) {
		return nil
	}
	return c.makerOf(t)
}

// setsConfig goes by name. Config is yet to be generated, so its fields are among
// the names that mean nothing.
func (c *checker) setsConfig(field string) bool {
	for _, pkg := range c.Packages {
		for _, file := range pkg.Syntax {
			for n := range ast.Preorder(file) {
				if id, ok := n.(*ast.Ident); ok && id.Name == field && pkg.TypesInfo.ObjectOf(id) == nil {
					return true
				}
			}
		}
	}
	return false
}
