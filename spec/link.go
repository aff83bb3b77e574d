package spec

import (
	"go/token"
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
)

// link checks the parts of a spec against each other, and fills in the
// defaults that depend on other parts.
func (r *reader) link(top block[draft]) *Spec {
	s, drafts := top.val.Spec, top.val.listeners
	if !top.has("output") {
		s.Output.Pos = top.pos
	}
	if len(drafts)+len(s.Clients)+len(s.Protocols) == 0 && top.sound("listeners", "clients", "protocols") {
		r.Errorf(top.pos, "the spec has no listeners and no clients").
			Hintf("add listeners, with an address and handlers for each")
	}

	groups := newGroupSet(r, s.Groups, top.sound("groups"))
	for _, b := range drafts {
		l := r.listener(b)
		l.Boss, l.Group = groups.assign(b)
		switch {
		case b.has("name"):
		case len(drafts) == 1:
			l.Name = s.Name
		default:
			r.Errorf(b.pos, "a listener needs name when there are several").Hintf("add name: NAME")
		}
		s.Listeners = append(s.Listeners, l)
	}
	groups.checkSlips(s.Listeners)
	s.Groups = groups.list(top.pos)

	r.checkNames(&s)
	r.checkAddresses(drafts)
	s.Admin = r.admin(top.val.admin, drafts)
	r.checkState(s.State)
	if top.sound("protocols") {
		r.checkProtocols(&s, top.mentions)
	}
	s.Variables, s.Rules = r.variables, r.rules
	return &s
}

func (r *reader) checkNames(s *Spec) {
	taken := map[string]token.Position{}
	claim := func(name Text) {
		first, ok := taken[name.Value]
		switch {
		case name.Value == "": // already reported
		case !ok:
			taken[name.Value] = name.Pos
		case first == s.Name.Pos:
			r.Errorf(name.Pos, "the name %s is used twice", quote(name.Value)).
				Notef(first, "the listener has no name, so it takes this one").
				Hintf("give the listener a name of its own")
		default:
			r.repeated(name.Pos, first, "the name "+quote(name.Value)).
				Hintf("give each listener and client a name of its own")
		}
	}
	for _, l := range s.Listeners {
		claim(l.Name)
	}
	for _, c := range s.Clients {
		claim(c.Name)
	}
}

func (r *reader) checkAddresses(drafts []block[listenerDraft]) {
	taken := map[string]token.Position{}
	for _, b := range drafts {
		a := b.val.address
		for _, claim := range a.claims {
			if first, ok := taken[claim]; ok {
				r.repeated(a.text.Pos, first, "the address "+quote(a.text.Value)).
					Hintf("give each listener an address of its own")
				break
			}
			taken[claim] = a.text.Pos
		}
	}
}

func (r *reader) checkState(state []State) {
	taken := map[TypeRef]token.Position{}
	for _, s := range state {
		id := TypeRef{Package: s.Type.Package, Name: s.Type.Name}
		if first, ok := taken[id]; !ok {
			taken[id] = s.Type.Pos
		} else if id.Name != "" {
			r.repeated(s.Type.Pos, first, "the state type "+quote(id.Name)).
				Hintf("constructors ask for state by type, so list each type once")
		}
	}
}

// repeated reports a second use of something that must be unique.
func (r *reader) repeated(pos, first token.Position, what string) *diag.Diagnostic {
	if pos == first {
		return r.Errorf(pos, "%s is used again through an alias", what)
	}
	return r.Errorf(pos, "%s is used twice", what).Notef(first, "it is first used here")
}

// A groupSet finds the groups that listeners name, and adds the implicit ones.
type groupSet struct {
	*reader
	groups   []Group
	declared int            // how many of them the spec lists
	index    map[string]int // by folded name
	names    []string       // to suggest
	complete bool           // false if groups: could not be read
}

func newGroupSet(r *reader, declared []Group, complete bool) *groupSet {
	s := &groupSet{reader: r, groups: declared, declared: len(declared), index: map[string]int{}, complete: complete}
	s.names = []string{bossGroup, workerGroup}
	for i, g := range declared {
		s.index[Fold(g.Name.Value)] = i
		if !isImplicit(g.Name.Value) {
			s.names = append(s.names, g.Name.Value)
		}
	}
	return s
}

func isOff(g Group) bool { return g.Threads == Threads{} }

// find returns the group by that name, or reports that there is none.
func (s *groupSet) find(name Text) (Group, bool) {
	folded := Fold(name.Value)
	if i, ok := s.index[folded]; ok {
		return s.groups[i], true
	}
	if isImplicit(folded) {
		g := checkGroup(s.reader, Text{folded, name.Pos}, block[Group]{val: groupSection.defaults})
		s.index[folded] = len(s.groups)
		s.groups = append(s.groups, g)
		return g, true
	}
	if s.complete {
		d := s.Errorf(name.Pos, "there is no group named %s", quote(name.Value)).Hintf("declare it under groups")
		if s.Len() <= diag.MaxShown { // a search for each of many errors would be quadratic
			if near, ok := diag.Nearest(name.Value, s.names); ok {
				d.Suggest(name.Value, []string{near})
			}
		}
	}
	return Group{}, false
}

// assign returns the groups that accept and serve for a listener.
func (s *groupSet) assign(b block[listenerDraft]) (boss, group string) {
	d := b.val
	if !b.set("boss") {
		d.boss.Pos = b.pos
	}
	if !b.set("group") {
		d.group.Pos = b.pos
	}
	switch named := Fold(d.boss.Value); {
	case named == noGroup || named == Fold(d.group.Value):
	case family(d.address.network) == udp:
		if b.set("boss") {
			s.Errorf(d.boss.Pos, "a udp listener accepts no connections, so it has no boss").Hintf("remove boss")
		}
	case d.options.val.ReusePort:
		if b.set("boss") {
			s.Errorf(d.boss.Pos, "with reuse_port each loop accepts for itself, so there is no boss").
				Notef(d.options.keys["reuse_port"].key, "reuse_port is set here").
				Hintf("remove one of them")
		}
	default:
		if g, ok := s.find(d.boss); ok && !isOff(g) {
			boss = g.Name.Value
		}
	}

	g, ok := s.find(d.group)
	if ok && isOff(g) {
		s.Errorf(d.group.Pos, "the group boss has no threads to serve with").
			Notef(g.Name.Pos, "threads: 0 turns it off").
			Hintf("give it threads, or use another group")
	}
	return boss, g.Name.Value
}

// checkSlips rejects a group such as workers, whose settings would do nothing
// while the listeners ran on a worker that has no entry.
func (s *groupSet) checkSlips(listeners []Listener) {
	var implied []string
	for _, g := range s.groups[s.declared:] {
		implied = append(implied, g.Name.Value)
	}
	for _, g := range s.groups[:s.declared] {
		name := g.Name.Value
		meant, near := diag.Nearest(name, implied)
		if near && !slices.ContainsFunc(listeners, func(l Listener) bool { return l.Group == name || l.Boss == name }) {
			s.Errorf(g.Name.Pos, "no listener uses the group %s, though one uses %s", quote(name), meant).
				Hintf("did you mean %s? If not, give %[1]s an entry too", meant)
		}
	}
}

// list returns the groups that run. Clients alone still need one.
func (s *groupSet) list(pos token.Position) []Group {
	if !slices.ContainsFunc(s.groups, func(g Group) bool { return !isOff(g) }) {
		s.find(Text{workerGroup, pos})
	}
	return slices.DeleteFunc(s.groups, isOff)
}
