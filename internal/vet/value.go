package vet

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// maxDepth bounds the paths of a value, which recursion would grow for ever.
const maxDepth = 6

// A value is what is known of an expression. The zero value says nothing.
type value struct {
	// borrowed has the paths of the fields that hold borrowed bytes, sorted, each
	// name followed by a dot; "" is the whole. A pointer, a list or a map is not
	// told apart from what is in it.
	borrowed []string
	from     ast.Expr // the part of the expression that brought them
	lasting  bool     // what it points to outlives the callback
}

var allBorrowed = value{borrowed: []string{""}}

func (v value) isBorrowed() bool { return len(v.borrowed) > 0 }

// field returns the part of v at path.
func (v value) field(path string) value {
	part := value{from: v.from, lasting: v.lasting}
	for _, p := range v.borrowed {
		if strings.HasPrefix(path, p) {
			part.borrowed = allBorrowed.borrowed
			break
		}
		if rest, below := strings.CutPrefix(p, path); below {
			part.borrowed = append(part.borrowed, rest)
		}
	}
	return part
}

// plus returns v with what part borrows added at path.
func (v value) plus(path string, part value) value {
	if !v.isBorrowed() {
		v.from = part.from
	}
	v.borrowed = slices.Clone(v.borrowed)
	for _, p := range part.borrowed {
		if strings.Count(path+p, ".") <= maxDepth {
			v.borrowed = append(v.borrowed, path+p)
		}
	}
	slices.Sort(v.borrowed)
	v.borrowed = slices.Compact(v.borrowed)
	return v
}

// with returns v with part in place of what was at path.
func (v value) with(path string, part value) value {
	v.borrowed = slices.DeleteFunc(slices.Clone(v.borrowed), func(p string) bool {
		return strings.HasPrefix(p, path) || strings.HasPrefix(path, p)
	})
	return v.plus(path, part)
}

// as drops what a t cannot hold.
func (v value) as(t types.Type) value {
	if v.isBorrowed() && !holdsBytes(t, map[types.Type]bool{}) {
		v.borrowed = nil
	}
	return v
}

func holdsBytes(t types.Type, seen map[types.Type]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	seen[t] = true
	switch u := t.Underlying().(type) {
	case *types.Interface, *types.Signature:
		return true
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return holdsBytes(f.Type(), seen) })
	case interface{ Elem() types.Type }:
		return isBytes(t) || holdsBytes(u.Elem(), seen)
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

// locals has the value of each variable at one point of a function.
type locals map[types.Object]value

// join returns what is known after one of the branches has run. A copy on any of
// them counts, since its condition is likely to be the right one.
func (before locals) join(branches []locals) locals {
	after := maps.Clone(before)
	for _, branch := range branches {
		for obj, v := range branch {
			merged := after[obj].plus("", v)
			merged.lasting = merged.lasting || v.lasting
			after[obj] = merged
		}
	}
	for obj, old := range before {
		v := after[obj]
		for _, branch := range branches {
			v.lasting = v.lasting && (branch[obj].lasting || !old.lasting)
			v.borrowed = slices.DeleteFunc(slices.Clone(v.borrowed), func(p string) bool {
				return slices.Contains(old.borrowed, p) && !slices.Contains(branch[obj].borrowed, p)
			})
		}
		after[obj] = v
	}
	return after
}
