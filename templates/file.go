// Package templates writes a plan down as Go. It decides only the names.
// It is for the generator: a server has no need to import it.
package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// A file is one rendering of a plan.
type file struct {
	*jen.File
	*namer
	plan      *plan.Plan
	fields    serverFields
	variables variableNames
	copies    []copyFunction // that the code calls
	json      jsonCode
	numbered  map[*httpplan.Middleware]int
	typed     typedCode
}

// Server returns the source of the server. The spec's path, from the output's
// directory, goes in its header.
func Server(p *plan.Plan, specPath string) ([]byte, error) {
	// Locals and imports must not hide the names that the code uses, which are
	// known only once it is written. So it is written twice.
	first := render(p, specPath, newNamer(p.Output, nil))
	f := render(p, specPath, newNamer(p.Output, first.namer))
	f.nameImports(f.File)
	return gofile.Format(f.File)
}

func render(p *plan.Plan, specPath string, n *namer) *file {
	f := &file{File: jen.NewFilePathName(p.Output.Path, p.Output.Name), namer: n, plan: p, typed: newTypedCode()}
	f.jsonPlanner()
	f.HeaderComment(gofile.Header(specPath))
	f.declare("If this does not compile, the runtime is not of the generator's version.",
		jen.Const().Id("_").Op("=").Add(f.gen("RunGoGenerateIfThisIsUndefinedV2")))

	pipelines := f.nameFields()
	f.config()
	f.server()
	f.newServer()
	f.writeVariables()
	f.lifeCycle()
	f.adminMethods()
	f.main()
	f.choosers()
	for _, p := range pipelines {
		p.write()
	}
	f.copyFunctions()
	f.jsonFunctions()
	return f
}

// declare adds a declaration, with its comment if it has one.
func (f *file) declare(comment string, code jen.Code) {
	f.Add(gofile.Comments(comment)).Add(code).Line()
}

// lines is a composite literal's braces, with an element to a line.
func lines(elements ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, elements...)
}

// set is an element of a struct's literal.
func set(field string, value jen.Code) jen.Code { return jen.Id(field).Op(":").Add(value) }

// setIf leaves the element out unless it matters.
func setIf(matters bool, field string, value jen.Code) jen.Code {
	if !matters {
		return jen.Null()
	}
	return set(field, value)
}

// returnOnError returns the results and then err, if the statement sets that.
func (f *file) returnOnError(statement jen.Code, results ...jen.Code) jen.Code {
	return jen.If(statement, f.v("err").Op("!=").Nil()).Block(jen.Return(append(results, f.v("err"))...))
}
