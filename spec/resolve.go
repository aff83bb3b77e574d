package spec

import (
	"cmp"
	"go/token"
	"slices"

	"gopkg.in/yaml.v3"
)

// Limits that keep the time to read a spec linear in its size.
const (
	maxDepth       = 64      // of lists, mappings and aliases
	maxAliasValues = 100_000 // that all aliases together stand for
	maxAliasBytes  = 4 << 20 // of text in those values
)

// A resolver turns nodes into Values, copying what an alias stands for.
type resolver struct {
	*reader
	open          []*yaml.Node // the nodes being resolved, outermost first
	alias         *yaml.Node   // the outermost alias among them
	values, bytes int          // copied so far
	failed        bool         // the Value is incomplete, so reading it would report false errors
}

func (r *reader) resolve(root *yaml.Node) (Value, bool) {
	res := resolver{reader: r}
	v := res.value(root)
	return v, !res.failed
}

func (r *reader) tooDeep(pos token.Position) {
	r.Errorf(pos, "the spec is nested more than %d levels deep", maxDepth).Hintf("flatten it")
}

func (r *resolver) pos(n *yaml.Node) token.Position { return r.at(n.Line, n.Column) }

func (r *resolver) value(n *yaml.Node) Value {
	v := Value{Pos: r.pos(n)}
	if r.failed || !r.withinLimits(n) {
		r.failed = true
		return v
	}
	r.open = append(r.open, n)
	defer func() { r.open = r.open[:len(r.open)-1] }()

	if n.Style&yaml.TaggedStyle != 0 && !slices.Contains(coreTags, n.Tag) {
		r.Errorf(v.Pos, "the YAML tag %s has no meaning in a spec", quote(n.Tag)).
			Hintf("remove it, or quote a value that starts with !")
	}
	switch {
	case n.Kind == yaml.AliasNode:
		return r.expand(n)
	case n.Kind == yaml.MappingNode:
		v.Kind, v.Entries = Mapping, r.entries(n)
	case n.Kind == yaml.SequenceNode:
		v.Kind, v.Items = List, make([]Value, len(n.Content))
		for i, item := range n.Content {
			v.Items[i] = r.value(item)
		}
	case !isNull(n):
		v.Kind, v.Text, v.quoted = Scalar, scalarText(n), n.Style != 0
	}
	return v
}

var coreTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map", "!!merge"}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func (r *resolver) withinLimits(n *yaml.Node) bool {
	if len(r.open) >= maxDepth {
		r.tooDeep(r.pos(n))
		return false
	}
	if r.alias == nil {
		return true
	}
	r.values++
	r.bytes += len(n.Value)
	if r.values > maxAliasValues || r.bytes > maxAliasBytes {
		r.Errorf(r.pos(r.alias), "aliases expand to more than %d values or %d MiB", maxAliasValues, maxAliasBytes>>20).
			Hintf("use fewer aliases, above all inside other anchors")
		return false
	}
	return true
}

func (r *resolver) expand(alias *yaml.Node) Value {
	if slices.Contains(r.open, alias.Alias) {
		r.Errorf(r.pos(alias), "the alias %s is inside its own anchor", quote(alias.Value)).
			Hintf("a value cannot contain itself: remove the alias")
		r.failed = true
		return Value{}
	}
	if r.alias == nil {
		r.alias = alias
		defer func() { r.alias = nil }()
	}
	v := r.value(alias.Alias)
	v.Pos = r.pos(alias)
	return v
}

// entries flattens merge keys, and keeps every key. Which ones are the same
// depends on what the mapping is for, so that is left to distinct.
func (r *resolver) entries(n *yaml.Node) []Entry {
	entries := make([]Entry, 0, len(n.Content)/2)
	layers := 1
	for pair := range slices.Chunk(n.Content, 2) {
		k, v := r.key(pair[0]), r.value(pair[1])
		switch {
		case r.failed:
			return nil
		case pair[0].Tag == "!!merge":
			for _, source := range r.mergeSources(v) {
				base := layers
				for _, e := range source.Entries {
					e.layer += base
					layers = max(layers, e.layer+1)
					entries = append(entries, e)
				}
			}
		case k.Kind == Mapping:
			r.badKey(k)
		default:
			entries = append(entries, Entry{Key: Text{k.Text, k.Pos}, Value: v, quotedKey: k.quoted, listKey: k.Items})
		}
	}
	return entries
}

// key is like value, but null is a word like any other, in a list too.
func (r *resolver) key(n *yaml.Node) Value {
	k := r.value(n)
	if isNull(n) {
		k.Text = n.Value
	}
	for i := range k.Items {
		if item := cmp.Or(n.Alias, n).Content[i]; isNull(item) {
			k.Items[i].Text = item.Value
		}
	}
	return k
}

func (r *reader) badKey(k Value) {
	r.Errorf(k.Pos, "a key cannot be %s", k.describe()).Hintf("write one key for each value, or quote it")
}

func (r *resolver) mergeSources(v Value) []Value {
	sources := []Value{v}
	if v.Kind == List {
		sources = v.Items
	}
	for _, s := range sources {
		if s.Kind != Mapping && s.Kind != Null {
			r.Errorf(s.Pos, "<< merges mappings, but this is %s", s.describe()).
				Hintf("write <<: *name, where &name marks a mapping")
		}
	}
	return sources
}

// distinct keeps one entry for each id. A key overrides one that was merged
// in; a key that one mapping has twice is an error.
func (r *reader) distinct(entries []Entry, id func(Entry) string) []Entry {
	type slot struct {
		id    string
		layer int
	}
	first, winner := map[slot]Text{}, map[string]int{}
	for i, e := range entries {
		if e.listKey != nil {
			r.badKey(Value{Kind: List, Pos: e.Key.Pos})
			continue
		}
		s := slot{id(e), e.layer}
		if earlier, ok := first[s]; ok {
			r.Errorf(e.Key.Pos, "duplicate key %s", quote(e.Key.Value)).
				Notef(earlier.Pos, "%s is first set here", quote(earlier.Value)).
				Hintf("remove one of them")
			continue
		}
		first[s] = e.Key
		if w, ok := winner[s.id]; !ok || e.layer < entries[w].layer {
			winner[s.id] = i
		}
	}
	var kept []Entry
	for i, e := range entries {
		if w, ok := winner[id(e)]; ok && w == i {
			kept = append(kept, e)
		}
	}
	return kept
}

func foldedKey(e Entry) string { return Fold(e.Key.Value) }

// asTyped settles the mappings in v for use outside this package, where keys
// are the same only if their text is.
func (r *reader) asTyped(v Value) Value {
	v.Items = slices.Clone(v.Items)
	for i, item := range v.Items {
		v.Items[i] = r.asTyped(item)
	}
	v.Entries = r.distinct(v.Entries, func(e Entry) string { return e.Key.Value })
	for i, e := range v.Entries {
		v.Entries[i] = Entry{Key: e.Key, Value: r.asTyped(e.Value)}
	}
	return v
}
