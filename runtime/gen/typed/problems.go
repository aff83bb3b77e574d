package typed

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// A response lists at most maxFields, and cuts their names and messages to maxText bytes,
// since either may quote the input.
const (
	maxFields = 100
	maxText   = 512
)

// Problems are what is wrong with one input. While there are none, it allocates only
// for a path of over 16 steps. Its larger methods are not inlined, since every route has
// them, and a server would take longer to compile.
type Problems struct {
	fields  []http1.FieldError
	count   int   // of all that were found, listed or not
	lacking bool  // a member is missing, somewhere
	own     error // of a Validate method, with a status of its own

	depth int // of the value in hand, to which these steps lead
	near  [16]step
	far   []step
}

// A step is to an element, or if its index is toMember, to a member.
type step struct {
	name  string
	index int
}

const toMember = math.MinInt // since a map's key may be -1

// Enter steps into a member of the value in hand.
func (p *Problems) Enter(name string) { p.push(name, toMember) }

// Index steps into an element of the value in hand.
func (p *Problems) Index(i int) { p.push("", i) }

// Leave steps out again.
func (p *Problems) Leave() { p.depth-- }

//go:noinline
func (p *Problems) push(name string, index int) {
	if p.depth < len(p.near) {
		p.near[p.depth] = step{name, index}
	} else {
		p.far = append(p.far[:p.depth-len(p.near)], step{name, index})
	}
	p.depth++
}

// pathTo returns the name of a member of the value in hand, or for "", of that value.
func (p *Problems) pathTo(member string) string {
	var path []byte
	for i := 0; i < p.depth && len(path) <= maxText; i++ {
		s := p.stepAt(i)
		if s.index == toMember {
			path = appendMember(path, s.name)
		} else {
			path = append(strconv.AppendInt(append(path, '['), int64(s.index), 10), ']')
		}
	}
	if member != "" {
		path = appendMember(path, member)
	}
	return shorten(string(path))
}

func (p *Problems) stepAt(i int) step {
	if i < len(p.near) {
		return p.near[i]
	}
	return p.far[i-len(p.near)]
}

func appendMember(path []byte, name string) []byte {
	if len(path) > 0 {
		path = append(path, '.')
	}
	return append(path, name[:min(len(name), maxText+1)]...)
}

func shorten(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "..."
}

// Add notes a problem with a member of the value in hand, unless it has one already.
func (p *Problems) Add(member, message string) {
	p.count++
	if len(p.fields) > maxFields {
		return
	}
	name := p.pathTo(member)
	if !slices.ContainsFunc(p.fields, func(f http1.FieldError) bool { return within(name, f.Name) }) {
		p.fields = append(p.fields, http1.FieldError{Name: name, Message: shorten(message)})
	}
}

// within reports whether name is that of outer, or of a member of it.
func within(name, outer string) bool {
	rest, ok := strings.CutPrefix(name, outer)
	return ok && (rest == "" || rest[0] == '.')
}

// Require notes that a parameter is missing.
func (p *Problems) Require(name string) { p.Add(name, "is required") }

// Missing notes the members that the JSON lacks.
//
//go:noinline
func (p *Problems) Missing(paths []string) {
	for _, path := range paths {
		p.lacking = true
		p.Require(path)
	}
}

// Mark returns what Sound takes.
func (p *Problems) Mark() int { return p.count }

// Sound reports whether a Validate method can count on the value that was checked since mark.
func (p *Problems) Sound(mark int) bool {
	return p.count == mark && !p.lacking && len(p.fields) <= maxFields
}

// Validated notes the result of the Validate method of the value in hand.
func (p *Problems) Validated(err error) {
	if err != nil {
		p.refused(err)
	}
}

type statusError interface {
	error
	HTTPStatus() int
}

func (p *Problems) refused(err error) {
	if e, ok := errors.AsType[*http1.Error](err); ok && len(e.Fields) > 0 && (e.Status == 0 || e.Status == 400) {
		for _, f := range e.Fields {
			p.Add(f.Name, f.Message)
		}
		return
	}
	if _, ok := errors.AsType[statusError](err); ok {
		p.count++
		if p.own == nil {
			p.own = err
		}
		return
	}
	p.Add("", err.Error())
}

// Err returns nil if there are no problems, and otherwise a 400 that lists them.
//
//go:noinline
func (p *Problems) Err() error {
	if p.count == 0 {
		return nil
	}
	if p.own != nil {
		return p.own
	}
	first := p.fields[0]
	message := first.Message
	if first.Name != "" {
		message = first.Name + ": " + message
	}
	switch others := len(p.fields) - 1; {
	case others >= maxFields:
		message += " (and more, of which only the first 100 are listed)"
	case others > 0:
		message += fmt.Sprintf(" (and %d more)", others)
	}
	return &http1.Error{Status: 400, Message: message, Fields: p.fields[:min(len(p.fields), maxFields)]}
}
