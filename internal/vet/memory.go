package vet

import (
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
)

// A location is a piece of memory. All the elements of a list or a map are one.
type location struct {
	// root is a global, a local variable, something that a call has made, or a type.
	// A type stands for every value of it that a handler can reach.
	root string
	// path has the fields from there, each followed by a dot, and "*." where it follows a pointer.
	path   string
	shared bool // it outlives the call, so other calls can reach it
}

const (
	pointee = "*."
	// maxPath bounds the steps of a path, which a recursive type would grow for ever.
	maxPath = 10
	// maxPointers bounds those of one value or one root, and maxTargets those of one part of
	// it. Only code as tangled as an interpreter's has more, and loses the rest.
	maxPointers = 128
	maxTargets  = 8
)

const globalPrefix = "var "

func globalOf(v types.Object) location {
	return location{root: globalPrefix + v.Pkg().Path() + "." + v.Name(), shared: true}
}

func (l location) isGlobal() bool { return strings.HasPrefix(l.root, globalPrefix) }

func (l location) at(path string) location {
	if strings.Count(l.path+path, ".") <= maxPath {
		l.path += path
	}
	return l
}

// contains reports whether inner is l, or a field of it with no pointer between.
func (l location) contains(inner location) bool {
	rest, ok := strings.CutPrefix(inner.path, l.path)
	return l.root == inner.root && ok && !strings.Contains(rest, pointee)
}

func (l location) overlaps(other location) bool { return l.contains(other) || other.contains(l) }

// A pointer is a part of a value that refers to memory, as a slice, a map or an interface does too.
type pointer struct {
	path string // of the part
	to   location
}

// pointers are all that is known of a value.
type pointers []pointer

func pointersTo(targets ...location) (all pointers) {
	for _, to := range targets {
		all = append(all, pointer{to: to})
	}
	return all
}

// with returns ps and those of more that are new.
func (ps pointers) with(more ...pointer) pointers {
	for _, p := range more {
		if len(ps) == maxPointers {
			break
		}
		if !slices.Contains(ps, p) && ps.count(p.path) < maxTargets {
			ps = append(ps, p)
		}
	}
	return ps
}

func (ps pointers) count(path string) (n int) {
	for _, p := range ps {
		if p.path == path {
			n++
		}
	}
	return n
}

// field returns those of the part at path.
func (ps pointers) field(path string) (part pointers) {
	for _, p := range ps {
		if rest, ok := strings.CutPrefix(p.path, path); ok {
			part = append(part, pointer{rest, p.to})
		}
	}
	return part
}

// targets returns what the value itself points to.
func (ps pointers) targets() (all []location) {
	for _, p := range ps {
		if p.path == "" && !slices.Contains(all, p.to) {
			all = append(all, p.to)
		}
	}
	return all
}

// A memory has every pointer that was ever stored in each root.
type memory struct {
	*checker
	stored map[string]pointers
}

// store reports whether it has added anything.
func (m *memory) store(in []location, v pointers) (added bool) {
	for _, l := range in {
		before := len(m.stored[l.root])
		for _, p := range v {
			m.stored[l.root] = m.stored[l.root].with(pointer{l.at(p.path).path, p.to})
		}
		added = added || len(m.stored[l.root]) > before
	}
	return added
}

// load returns a t that is at one of the locations.
func (m *memory) load(from []location, t types.Type) (v pointers) {
	for _, l := range from {
		if l.shared {
			v = v.with(m.implied(l, t)...)
		}
		v = v.with(m.stored[l.root].field(l.path)...)
	}
	return v
}

// implied returns the pointers of a t at l, which lead to more shared memory.
func (m *memory) implied(l location, t types.Type) (v pointers) {
	switch u := under(t).(type) {
	case *types.Struct:
		for field := range u.Fields() {
			for _, p := range m.implied(l.at(field.Name()+"."), field.Type()) {
				v = append(v, pointer{field.Name() + "." + p.path, p.to})
			}
		}
	case *types.Array:
		return m.implied(l, u.Elem())
	case *types.Pointer, *types.Map, *types.Slice, *types.Interface:
		if named, ok := m.instances(t); ok {
			return pointersTo(named)
		}
		return pointersTo(l.at(pointee))
	}
	return v
}

// instances returns what a t points to, if it is a pointer to a type of the user's or
// a map of such a type. Two handlers that are given the same state then share it.
func (m *memory) instances(t types.Type) (location, bool) {
	elem, isPointer := gotype.Deref(t)
	named, ok := types.Unalias(elem).(*types.Named)
	if !ok || !m.isOwn(named.Obj().Pkg()) || !isPointer && !is[*types.Map](t) {
		return location{}, false
	}
	return location{root: named.Origin().String(), shared: true}, true
}

// reachable returns the shared memory that v leads to through memory that is not.
func (m *memory) reachable(v pointers) (shared []location) {
	seen := map[location]bool{}
	v = slices.Clone(v)
	for i := 0; i < len(v); i++ {
		switch to := v[i].to; {
		case seen[to]:
		case to.shared:
			shared = append(shared, to)
		default:
			v = append(v, m.stored[to.root].field(to.path)...)
		}
		seen[v[i].to] = true
	}
	return shared
}
