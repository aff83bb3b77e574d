package vet

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
)

// maxDepth bounds the paths of a value, which recursion would grow for ever.
const maxDepth = 6

// A value is what is known of an expression. The zero value says nothing.
type value struct {
	borrowed []loan   // sorted
	from     ast.Expr // the part of the expression that brought them
	lasting  bool     // what it points to outlives the callback
}

// A loan is a part of a value that holds borrowed bytes.
type loan struct {
	// path has the names of its fields, each followed by a dot; "" is the whole.
	// A pointer, a list or a map is not told apart from what is in it.
	path string
	// unless is the test, if any, that had the bytes copied on another branch.
	unless token.Pos
	// parked is set for scratch, which counts only once it is read: a handler
	// that has some may still be stored, or used by a timer.
	parked bool
	// lists is set if any list or pointer is borrowed, and not only a list of bytes.
	lists bool
}

var (
	allBorrowed   = value{borrowed: []loan{{}}}
	listsBorrowed = value{borrowed: []loan{{lists: true}}} // as in a protocol's message
)

func (v value) isBorrowed() bool {
	return slices.ContainsFunc(v.borrowed, func(l loan) bool { return !l.parked })
}

func (v value) has(path string) bool {
	return slices.ContainsFunc(v.borrowed, func(l loan) bool { return l.path == path })
}

func (v value) without(drop func(loan) bool) value {
	v.borrowed = slices.DeleteFunc(slices.Clone(v.borrowed), drop)
	return v
}

func (v value) parked(parked bool) value {
	v.borrowed = slices.Clone(v.borrowed)
	for i := range v.borrowed {
		v.borrowed[i].parked = parked
	}
	return v
}

// field returns the part of v at path.
func (v value) field(path string) value {
	part := value{from: v.from, lasting: v.lasting}
	for _, l := range v.borrowed {
		if rest, below := strings.CutPrefix(l.path, path); below {
			l.path = rest
		} else if strings.HasPrefix(path, l.path) {
			l.path = ""
		} else {
			continue
		}
		part.borrowed = append(part.borrowed, l)
	}
	return part
}

// plus returns v with what part borrows added at path.
func (v value) plus(path string, part value) value {
	if !v.isBorrowed() {
		v.from = part.from
	}
	v.borrowed = slices.Clone(v.borrowed)
	for _, l := range part.borrowed {
		l.path = path + l.path
		if strings.Count(l.path, ".") <= maxDepth && !slices.Contains(v.borrowed, l) {
			v.borrowed = append(v.borrowed, l)
		}
	}
	slices.SortFunc(v.borrowed, func(a, b loan) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.unless, b.unless)) })
	return v
}

// with returns v with part in place of what was at path.
func (v value) with(path string, part value) value {
	return v.without(func(l loan) bool {
		return strings.HasPrefix(l.path, path) || strings.HasPrefix(path, l.path)
	}).plus(path, part)
}

// as drops what a t cannot hold.
func (v value) as(t types.Type) value {
	if len(v.borrowed) == 0 || canHold(t, false, map[types.Type]bool{}) {
		return v
	}
	lists := canHold(t, true, map[types.Type]bool{})
	return v.without(func(l loan) bool { return !lists || !l.lists })
}

// asItemsOf drops what a copy of the items of the list t does not hold.
func (v value) asItemsOf(t types.Type) value {
	if list, ok := under(t).(*types.Slice); ok {
		return v.as(list.Elem())
	}
	return v
}

// canHold reports whether a t can point to bytes, or with lists to items of any type.
func canHold(t types.Type, lists bool, seen map[types.Type]bool) bool {
	if t == nil || seen[t] || !gotype.Shares(t) {
		return false
	}
	seen[t] = true
	switch u := t.Underlying().(type) {
	case *types.Interface, *types.Signature:
		return true
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return canHold(f.Type(), lists, seen) })
	case interface{ Elem() types.Type }:
		return isBytes(t) || lists && (is[*types.Slice](t) || is[*types.Pointer](t)) || canHold(u.Elem(), lists, seen)
	}
	return false
}

func isBytes(t types.Type) bool {
	s, ok := under(t).(*types.Slice)
	return ok && types.Identical(s.Elem(), types.Typ[types.Byte])
}

// under takes the nil type of an expression that does not compile.
func under(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	return t.Underlying()
}

func is[T types.Type](t types.Type) bool {
	_, ok := under(t).(T)
	return ok
}
