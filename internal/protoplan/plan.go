package protoplan

import (
	"go/token"
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// The packages of the runtime that a protocol's code imports.
const (
	Wire    = gotype.Codec + "/wire"
	Runtime = Wire + "/wiregen"
)

const maxFrame = spec.MaxFrame

type position = token.Position

// A checker is the state of one call to Plan.
type checker struct {
	*Protocol
	errs    *diag.List
	resolve func(*spec.TypeRef) string
	little  bool
	entries map[string]*entry
	path    []string          // the entries that are open
	what    map[string]string // each name of Declared, in words
}

// Plan checks a description, and returns nil if it has added to errs. resolve gives the
// import path of a type or a function of the user's.
func Plan(p spec.Protocol, resolve func(*spec.TypeRef) (importPath string), errs *diag.List) *Protocol {
	before := errs.Len()
	c := &checker{
		Protocol: &Protocol{Name: p.Name.Value, Pos: p.Name.Pos, Framing: p.Framing, Declared: map[string]position{}},
		errs:     errs, resolve: resolve, little: p.Order == spec.LittleEndian, entries: map[string]*entry{}, what: map[string]string{},
	}
	c.declareTypes(p)
	if errs.Len() > before {
		return nil
	}
	for _, phase := range p.Phases {
		c.Phases = append(c.Phases, Phase{phase.Name.Value, c.root(phase.Request), c.root(phase.Reply)})
	}
	if p.Framing == spec.FramingDelimited {
		c.delimiter(p.Delimiter)
	}
	if errs.Len() == before {
		c.collect(p)
	}
	if errs.Len() == before {
		c.frame(p)
	}
	if errs.Len() > before {
		return nil
	}
	return c.Protocol
}

func (c *checker) declareTypes(p spec.Protocol) {
	c.declare("MaxFrame", p.Name.Pos, "the protocol's limit")
	for _, phase := range p.Phases {
		pos := phase.Name.Pos
		if !pos.IsValid() {
			pos = p.Name.Pos
		}
		c.declare(CodecName(phase.Name.Value, false), pos, "a codec")
		c.declare(CodecName(phase.Name.Value, true), pos, "a codec")
	}
	for _, t := range p.Types {
		name := t.Name.Value
		if !typeName.MatchString(name) {
			d := c.errs.Errorf(t.Name.Pos, "%q cannot be the name of a type", name).Hintf("use letters and digits, and begin with a capital")
			if fieldName.MatchString(name) {
				d.Hintf("it is a Go name, so write %s", gotype.Capitalized(name))
			}
		}
		c.entries[name] = &entry{Field: t}
	}
}

// root returns the struct of a request or a reply, or nil.
func (c *checker) root(name spec.Text) *Struct {
	s := c.structNamed(name, 0)
	if s != nil && !s.Root {
		s.Root = true
		c.declare(s.Name+"Error", name.Pos, "the error for a bad "+s.Name)
	}
	return s
}

// collect lists the types that the package declares.
func (c *checker) collect(p spec.Protocol) {
	inGo := map[*Enum]bool{}
	for _, t := range p.Types {
		switch e := c.entries[t.Name.Value]; {
		case e.strukt != nil:
			c.Structs = append(c.Structs, e.strukt)
			c.checkMembers(e.strukt)
			for _, f := range e.strukt.Fields {
				if v := f.Element(); f.Role == Data && v.Kind == KindNumber {
					inGo[v.Number.Enum] = true
				}
			}
		case !e.used && has(e.Field, "values"): // for its constants
			c.typeNamed(e.Name)
		}
	}
	for _, t := range p.Types {
		e := c.entries[t.Name.Value]
		if !e.used {
			c.errs.Errorf(e.Name.Pos, "no message has %s", A(e.Name.Value)).Hintf("name it in a field or a case, or remove it")
		}
		if e.enum != nil && (inGo[e.enum] || len(e.enum.Values) > 0) {
			c.Enums = append(c.Enums, e.enum)
		}
		if e.strukt != nil || slices.Contains(c.Enums, e.enum) {
			c.declare(e.Name.Value, e.Name.Pos, "this type")
		}
	}
}

// Roots lists the requests and the replies, each once.
func (p *Protocol) Roots() []*Struct {
	return slices.DeleteFunc(slices.Clone(p.Structs), func(s *Struct) bool { return !s.Root })
}
