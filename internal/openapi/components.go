package openapi

import (
	"fmt"
	"go/types"
	"strings"
	"unicode"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/jsonplan"
)

// schemas makes those of Go types, and keeps the ones that have names.
type schemas struct {
	source  *source
	planner *jsonplan.Planner
	needs   map[*jsonplan.Type]bool

	all    []*component // in the order of their first use
	byType typeutil.Map // of a map[variant]*component
	errors []*component
}

// A component is a schema with a name, which it gets once all are known.
type component struct {
	variant
	typ    types.Type
	name   string
	schema schema
}

// A variant is one of the schemas of a Go type.
type variant struct{ input, partial bool }

// MarshalText returns the reference to c.
func (c *component) MarshalText() ([]byte, error) {
	return []byte("#/components/schemas/" + c.name), nil
}

func newSchemas(src *source, output jsonplan.Output) *schemas {
	return &schemas{source: src, planner: jsonplan.New(output), needs: map[*jsonplan.Type]bool{}}
}

func (c *schemas) variants(t types.Type) map[variant]*component {
	variants, ok := c.byType.At(t).(map[variant]*component)
	if !ok {
		variants = map[variant]*component{}
		c.byType.Set(t, variants)
	}
	return variants
}

func (c *schemas) refer(t *jsonplan.Type, s side, partial bool) schema {
	variants, v := c.variants(t.Go), variant{s.input, partial}
	if variants[v] == nil {
		made := &component{variant: v, typ: t.Go}
		variants[v], c.all = made, append(c.all, made)
		made.schema = c.byKind(t, s)
		if named := gotype.Named(t.Go); named != nil {
			c.source.docOf(named.Obj()).annotate(&made.schema)
		}
	}
	return schema{Ref: variants[v]}
}

// failure refers to the schema of an error's body.
func (c *schemas) failure() schema {
	if c.errors == nil {
		c.errors = errorComponents()
	}
	return schema{Ref: c.errors[0]}
}

// named gives each component its type's name, or where several want that, its package's too.
func (c *schemas) named() map[string]schema {
	if c.errors == nil {
		return nil // no route is typed
	}
	byName, wanted, names := map[string]schema{}, nameSet{}, nameSet{}
	for _, one := range c.errors {
		byName[names.take(one.name)] = one.schema
		wanted[strings.ToLower(one.name)]++
	}
	for _, one := range c.all {
		one.name = nameOf(one.typ, false) + c.suffix(one)
		wanted[strings.ToLower(one.name)]++
	}
	for _, one := range c.all {
		if wanted[strings.ToLower(one.name)] > 1 {
			one.name = nameOf(one.typ, true) + c.suffix(one)
		}
		one.name = names.take(one.name)
		byName[one.name] = one.schema
	}
	return byName
}

// suffix tells a component from the others of its Go type.
func (c *schemas) suffix(one *component) (suffix string) {
	variants := c.variants(one.typ)
	if one.input && (variants[variant{}] != nil || variants[variant{partial: true}] != nil) {
		suffix = "Input"
	}
	if one.partial && variants[variant{input: one.input}] != nil {
		suffix += "Body"
	}
	return suffix
}

// nameOf spells a type as one word: Page[[]Order] is PageOrderList.
func nameOf(t types.Type, qualified bool) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		name := word(t.Obj().Name())
		if pkg := t.Obj().Pkg(); qualified && pkg != nil {
			name = word(pkg.Name()) + name
		}
		var args strings.Builder
		for arg := range t.TypeArgs().Types() {
			args.WriteString(nameOf(arg, qualified))
		}
		return name + args.String()
	case *types.Basic:
		return word(t.Name())
	case *types.Pointer:
		return nameOf(t.Elem(), qualified)
	case *types.Map:
		return nameOf(t.Elem(), qualified) + "Map"
	case interface{ Elem() types.Type }:
		return nameOf(t.Elem(), qualified) + "List"
	case *types.Interface:
		return "Any"
	}
	return "Object"
}

// word capitalizes an identifier, in the ASCII that a component's name is limited to.
func word(identifier string) string {
	var b strings.Builder
	for i, r := range identifier {
		switch {
		case r > unicode.MaxASCII:
			fmt.Fprintf(&b, "U%04X", r)
		case i == 0:
			b.WriteRune(unicode.ToUpper(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
