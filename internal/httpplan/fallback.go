package httpplan

import (
	"regexp"
	"slices"

	"github.com/loopgen/loopgen/spec"
)

var wildcardName = regexp.MustCompile(`\{[^}]*\}`)

// shapeOf is the same for policies whose prefixes match the same paths.
func shapeOf(p *spec.Policy) string {
	if p == nil {
		return ""
	}
	return wildcardName.ReplaceAllString(p.Prefix, "{}")
}

// addFallbacks gives one to the handler, and to each prefix whose group has settings or a
// default. A group's stages then see its 404s, its 405s and the preflights of browsers, and
// a client that they refuse learns nothing of what is there.
func (s routing) addFallbacks(defaults []entry) {
	defaultOf := s.indexDefaults(defaults)
	s.Routes[0] = s.fallback(s.outermost(), defaultOf)
	var shapes []string
	groupOf := map[string]*spec.Policy{}
	for _, group := range s.last.Entry.Policies {
		shape := shapeOf(group)
		if !group.Group || shape == shapeOf(group.Within) { // which only shares settings
			continue
		}
		rival := groupOf[shape]
		if rival == nil {
			shapes = append(shapes, shape)
		}
		if rival == nil || weight(group) > weight(rival) {
			groupOf[shape] = group
		}
	}
	for _, shape := range shapes {
		group := groupOf[shape]
		if _, hasDefault := defaultOf[shape]; !hasDefault && weight(group) == 0 {
			continue
		}
		if s.last.Errors().Len() == 0 && newPatternSet(s.last.Errors()).add(spec.Value{Text: group.Prefix + "/", Pos: group.Pos}) {
			s.add(s.fallback(group, defaultOf))
		}
	}
}

// weight ranks the groups that have one prefix: 0 if it has no settings beyond the handler's,
// and otherwise more with each guard.
func weight(group *spec.Policy) (n int) {
	for _, p := range group.Chain() {
		if !p.OfHandler && p.SetsAny() {
			n = max(n, 1) + len(p.Use) + len(p.Middleware)
		}
	}
	return n
}

// outermost returns the handler's own policy, or nil.
func (s routing) outermost() *spec.Policy {
	if all := s.last.Entry.Policies; len(all) > 0 && all[0].OfHandler {
		return all[0]
	}
	return nil
}

// indexDefaults returns them by the shape of their prefix. The handler's OnMessage or Serve
// stands in for a missing one with no prefix.
func (s routing) indexDefaults(defaults []entry) map[string]entry {
	defaultOf := map[string]entry{}
	for _, e := range defaults {
		shape := shapeOf(e.Policy)
		if first, taken := defaultOf[shape]; taken {
			s.last.Errors().Errorf(e.Key.Pos, "this default route is for the same paths as another").
				Notef(first.Key.Pos, "the other is here").Hintf("remove one of them, or give its group another prefix")
			continue
		}
		defaultOf[shape] = e
		if shape == "" {
			s.last.DropDefault(e.Key.Pos)
		}
	}
	if own := s.last.Default; own != nil {
		at := spec.Route{Key: spec.Value{Pos: s.last.Pos()}, Method: spec.Text{Pos: s.last.Pos()}, Policy: s.outermost()}
		defaultOf[""], s.last.Default = entry{at, s.last, *own}, nil
	}
	return defaultOf
}

// fallback leads through a group to the nearest default, and through all that guards that too.
// The router answers in place of a default that cannot be behind the group's middleware.
func (s routing) fallback(group *spec.Policy, defaultOf map[string]entry) *Route {
	r, policies := &Route{Pos: s.last.Pos()}, group.Chain()
	if shapeOf(group) != "" {
		r.Prefix, r.Pos = group.Prefix, group.Pos
	}
	e, has := defaultOf[shapeOf(group)]
	if has {
		r.Pos = e.Key.Pos
		if r.Prefix != "" {
			r.Prefix = e.Policy.Prefix // which has the names of its wildcards
		}
	}
	inherited := !has
	for p := group; !has && p != nil; {
		p = p.Within
		e, has = defaultOf[shapeOf(p)]
	}
	if inherited && !e.call.Blocks && slices.ContainsFunc(policies, func(p *spec.Policy) bool { return p.Middleware != nil }) {
		e = entry{}
	}
	return s.plan(r, e, append(policies, beyond(policies, e.Policy.Chain())...))
}

// beyond returns what the policies of a default add to those that a request has passed.
func beyond(passed, own []*spec.Policy) (rest []*spec.Policy) {
	isPassed := func(stage spec.Handler) bool {
		return slices.ContainsFunc(passed, func(p *spec.Policy) bool {
			return slices.ContainsFunc(p.Use, func(other spec.Handler) bool { return other.Identity() == stage.Identity() })
		})
	}
	for _, p := range own {
		if !slices.Contains(passed, p) {
			added := *p
			added.Use = slices.DeleteFunc(slices.Clone(p.Use), isPassed)
			rest = append(rest, &added)
		}
	}
	return rest
}
