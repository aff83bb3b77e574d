package grpcplan

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"os"
	"regexp"
	"strconv"
)

// A Descriptor is a variable of type grpc.ServiceDesc, as its source has it.
type Descriptor struct {
	Var     string // its name in Go
	Name    string // as in shop.v1.Orders; "" if it cannot be read
	Methods []Method
}

// A Method is one of a Descriptor.
type Method struct {
	Name                         string
	ClientStreams, ServerStreams bool
}

// Kind names the kind of call, as gRPC's documents do.
func (m Method) Kind() string {
	switch {
	case m.ClientStreams && m.ServerStreams:
		return "bidirectional streaming"
	case m.ClientStreams:
		return "client streaming"
	case m.ServerStreams:
		return "server streaming"
	}
	return "unary"
}

// Path returns that of the calls of m.
func (d *Descriptor) Path(m Method) string { return "/" + d.Name + "/" + m.Name }

// findDescriptor returns the one in the files whose HandlerType is the interface of that
// name, or nil. Types would not do: they have neither values nor unexported variables.
func findDescriptor(files []string, server string) *Descriptor {
	handlerType := "(*" + server + ")(nil)"
	for _, name := range files {
		source, err := os.ReadFile(name)
		if err != nil || !bytes.Contains(source, []byte(handlerType)) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for variable, value := range variables(file) {
			if fields := fieldsOf(value); fields["HandlerType"] != nil && types.ExprString(fields["HandlerType"]) == handlerType {
				return readDescriptor(variable, fields)
			}
		}
	}
	return nil
}

func variables(file *ast.File) iter.Seq2[string, ast.Expr] {
	return func(yield func(string, ast.Expr) bool) {
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok {
				continue
			}
			for _, each := range group.Specs {
				if v, ok := each.(*ast.ValueSpec); ok && len(v.Values) == 1 && !yield(v.Names[0].Name, v.Values[0]) {
					return
				}
			}
		}
	}
}

func readDescriptor(variable string, fields map[string]ast.Expr) *Descriptor {
	d, unreadable := &Descriptor{Var: variable, Name: protoName(fields["ServiceName"])}, &Descriptor{Var: variable}
	for _, list := range [][2]string{{"Methods", "MethodName"}, {"Streams", "StreamName"}} {
		if fields[list[0]] == nil {
			continue
		}
		literal, ok := fields[list[0]].(*ast.CompositeLit)
		if !ok {
			return unreadable
		}
		for _, element := range literal.Elts {
			of := fieldsOf(element)
			m := Method{protoName(of[list[1]]), isTrue(of["ClientStreams"]), isTrue(of["ServerStreams"])}
			if m.Name == "" {
				return unreadable
			}
			d.Methods = append(d.Methods, m)
		}
	}
	return d
}

// fieldsOf returns the elements of a struct's literal by their keys, and nothing for another expression.
func fieldsOf(e ast.Expr) map[string]ast.Expr {
	literal, ok := e.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	fields := map[string]ast.Expr{}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			fields[types.ExprString(pair.Key)] = pair.Value
		}
	}
	return fields
}

// validName leaves out all that has a meaning in a pattern.
var validName = regexp.MustCompile(`^\w[\w.-]*$`)

// protoName returns the name in a string literal, or "".
func protoName(e ast.Expr) string {
	literal, ok := e.(*ast.BasicLit)
	if !ok {
		return ""
	}
	name, err := strconv.Unquote(literal.Value)
	if err != nil || !validName.MatchString(name) {
		return ""
	}
	return name
}

func isTrue(e ast.Expr) bool { return e != nil && types.ExprString(e) == "true" }
