package spec

import (
	"go/token"
	"slices"
	"strings"
	"time"
)

// A Policy is what a handler, a group or a route sets for the routes within it. Every
// group has one, even if it sets nothing.
type Policy struct {
	Vars
	Within    *Policy        // nil for the outermost
	Pos       token.Position // of the key of its group or route, or of a handler's setting
	Group     bool           // it is not a single route's
	OfHandler bool           // nor a group's
	Prefix    string         // of its routes' patterns, with no final slash

	Use        []Handler
	Middleware []Handler // whose Type may also name a function
	Timeout    time.Duration
	MaxBody    int

	TimeoutPos, MaxBodyPos token.Position // not valid for a key that it leaves out
}

// SetsAny reports whether p has any key of its own.
func (p *Policy) SetsAny() bool {
	return len(p.Use)+len(p.Middleware) > 0 || p.TimeoutPos.IsValid() || p.MaxBodyPos.IsValid()
}

// Chain lists the policies from the outermost to p, which may be nil.
func (p *Policy) Chain() (chain []*Policy) {
	for ; p != nil; p = p.Within {
		chain = append(chain, p)
	}
	slices.Reverse(chain)
	return chain
}

// Parts lists h, and each handler, stage and middleware that its routes name.
func (h Handler) Parts() []Handler {
	parts := append([]Handler{h}, h.Delegates...)
	for _, p := range h.Policies {
		parts = append(append(parts, p.Use...), p.Middleware...)
	}
	return parts
}

// An Identity is the same for entries that name one type and set nothing in it.
type Identity struct {
	codec, path, name string
	with              *Entry
}

// Identity returns that of h.
func (h Handler) Identity() Identity {
	id := Identity{codec: Fold(h.Codec.Value)}
	if h.Type != nil {
		id.path, id.name = h.Type.Package, h.Type.Name
	}
	if len(h.With) > 0 {
		id.with = &h.With[0]
	}
	return id
}

var policyKeys = []key[routeTree]{{
	name:  "use",
	doc:   "Stages that only these HTTP routes pass, after those of any enclosing group. Each is a type, a built-in's name, or a mapping with `with`.",
	value: bind(guardsForm(true), func(t *routeTree) *[]Handler { return &t.policy.Use }),
}, {
	name:  "middleware",
	doc:   "Each `func(http.Handler) http.Handler`, or type with such a `Wrap` method, to put around these HTTP routes, the outermost first.",
	value: bind(guardsForm(false), func(t *routeTree) *[]Handler { return &t.policy.Middleware }),
}, {
	name:  "timeout",
	doc:   "How long these HTTP routes may take, from a request's arrival to the end of its response. 0 is off. By default it is that of the enclosing group.",
	value: bind(duration, func(t *routeTree) *time.Duration { return &t.policy.Timeout }),
}, {
	name:  "max_body",
	doc:   "The longest body that these HTTP routes take. By default it is that of the enclosing group, or the codec's.",
	value: bind(size(1), func(t *routeTree) *int { return &t.policy.MaxBody }),
}}

var guardSection = newSection("an entry of use or middleware", []key[Handler]{{
	name:  "codec",
	doc:   "The short name of a built-in stage.",
	value: bind(codecForm, func(h *Handler) *Text { return &h.Codec }),
}, {
	name:  "type",
	doc:   "A Go type of your own, or in `middleware` a function.",
	value: bind(typeForm, func(h *Handler) **TypeRef { return &h.Type }),
}, {
	name:  "with",
	doc:   "Values for the type's exported fields.",
	value: bind(withForm, func(h *Handler) *[]Entry { return &h.With }),
}})

// guardsForm is that of use, whose entries are stages, or of middleware. A single
// entry needs no list around it.
func guardsForm(stages bool) form[[]Handler] {
	full := checked(guardSection, func(r *reader, b block[Handler]) Handler {
		r.checkCodecOrType(b.mentions, b.val.Codec)
		return b.val
	})
	entry := form[Handler]{shape{schema: anyOf(typed("string"), full.schema), section: full.section}, func(r *reader, key string, v Value) (h Handler, ok bool) {
		switch {
		case v.Kind != Scalar:
			h, ok = full.read(r, key, v)
		case isBuiltin(v.Text) && !token.IsExported(v.Text) && (stages || strings.Contains(v.Text, "_")):
			h.Codec, ok = codecForm.read(r, key, v)
		default:
			h.Type, ok = typeForm.read(r, key, v)
		}
		if h.Codec.Value != "" && !stages {
			r.Errorf(h.Codec.Pos, "%s is a built-in stage, and no middleware", h.Codec.Value).Hintf("list it under use:")
			return h, false
		}
		return h, ok && (h.Type != nil) != (h.Codec.Value != "")
	}}
	list := listOf(entry)
	s := list.shape
	s.schema, s.seesNull, s.guards = anyOf(list.schema, entry.schema), true, true
	return form[[]Handler]{s, func(r *reader, key string, v Value) ([]Handler, bool) {
		switch v.Kind {
		case Null: // as when its entries are indented too little, which must not open the routes
			r.Errorf(v.Pos, "%s has no value", key).Hintf("list its entries, as in [./auth.Bearer], or remove it")
			return nil, false
		case Scalar, Mapping:
			v = Value{Kind: List, Pos: v.Pos, Items: []Value{v}}
		}
		return list.read(r, key, v)
	}}
}

// checkOverridden refuses a list of guards that seems to add to a merged one, which YAML has it
// replace. An empty list can only be meant to.
func (r *reader) checkOverridden(winner Entry, mapping Value) {
	kept := guardNames(winner.Value)
	for _, e := range mapping.Entries {
		if len(kept) == 0 || e.layer == winner.layer || foldedKey(e) != foldedKey(winner) {
			continue
		}
		for _, name := range guardNames(e.Value) {
			if !slices.Contains(kept, name) {
				r.Errorf(mapping.Pos, "a merge does not join lists, so these routes would not pass %s", name).
					Notef(e.Key.Pos, "it is in this %s, which another replaces", e.Key.Value).
					Hintf("list them all in one %s, or nest one group in the other; to drop it, leave out the merge", e.Key.Value)
				return
			}
		}
	}
}

// guardNames lists the types and built-ins in the value of a use or a middleware.
func guardNames(v Value) (names []string) {
	if v.Kind == Scalar {
		return []string{v.Text}
	}
	for _, item := range v.Items {
		names = append(names, guardNames(item)...)
	}
	for _, e := range v.Entries {
		if key := foldedKey(e); key == "type" || key == "codec" {
			return []string{e.Value.Text}
		}
	}
	return names
}
