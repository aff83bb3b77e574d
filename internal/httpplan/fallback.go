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

// addFallbacks gives one to the handler, and to each group that sets anything or has a
// default. A group's stages then see its 404s, its 405s and the preflights of browsers, and
// a client that they refuse learns nothing of what is there.
func (s routing) addFallbacks(defaults []entry) {
	defaultOf := s.indexDefaults(defaults)
	var outermost *spec.Policy
	if all := s.last.Entry.Policies; len(all) > 0 && all[0].OfHandler {
		outermost = all[0]
	}
	s.Routes[0] = s.fallback(outermost, defaultOf)
	done := map[string]bool{"": true}
	for _, group := range s.last.Entry.Policies {
		shape := shapeOf(group)
		if !group.Group || done[shape] {
			continue
		}
		done[shape] = true
		if _, hasDefault := defaultOf[shape]; !hasDefault && !group.SetsAny() {
			continue
		}
		if s.last.Errors().Len() == 0 && newPatternSet(s.last.Errors()).add(spec.Value{Text: group.Prefix + "/", Pos: group.Pos}) {
			s.add(s.fallback(group, defaultOf))
		}
	}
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
		at := spec.Route{Key: spec.Value{Pos: s.last.Pos()}, Method: spec.Text{Pos: s.last.Pos()}}
		if all := s.last.Entry.Policies; len(all) > 0 && all[0].OfHandler {
			at.Policy = all[0]
		}
		defaultOf[""], s.last.Default = entry{at, s.last, *own}, nil
	}
	return defaultOf
}

// fallback leads through a group to the nearest default, and through all that guards that too.
func (s routing) fallback(group *spec.Policy, defaultOf map[string]entry) *Route {
	r := &Route{Pos: s.last.Pos()}
	if shapeOf(group) != "" {
		r.Prefix, r.Pos = group.Prefix, group.Pos
	}
	if e, has := defaultOf[shapeOf(group)]; has {
		r.Pos = e.Key.Pos
		if r.Prefix != "" {
			r.Prefix = e.Policy.Prefix // which has the names of its wildcards
		}
		return s.plan(r, e, e.Policy.Chain(), e.Policy.Chain())
	}
	policies := group.Chain()
	for p := group; p != nil; {
		p = p.Within
		if e, has := defaultOf[shapeOf(p)]; has {
			own := e.Policy.Chain()
			rest := slices.DeleteFunc(slices.Clone(own), func(p *spec.Policy) bool { return slices.Contains(policies, p) })
			return s.plan(r, e, append(policies, rest...), own)
		}
	}
	return s.plan(r, entry{}, policies, nil)
}
