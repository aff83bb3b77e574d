package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A routeTree is a handler, a group or a route, as it is written.
type routeTree struct {
	Handler
	Vars
	key    Entry
	method Text
	policy Policy
	below  []routeTree
	grpc   *GRPC
}

var routeSection = newSection("a route or a group", append([]key[routeTree]{{
	name:  "to",
	doc:   "The method of a route.",
	value: bind(methodForm, func(t *routeTree) *Text { return &t.method }),
}, {
	name:  "routes",
	doc:   "The routes of a group, whose key is their prefix. A group has this in place of `to`.",
	value: bind(routesForm(nil), func(t *routeTree) *[]routeTree { return &t.below }),
}, {
	name:  "type",
	doc:   "The Go type that has the methods. By default it is that of the enclosing group or handler.",
	value: bind(typeForm, func(t *routeTree) **TypeRef { return &t.Type }),
}, {
	name:  "with",
	doc:   "Values for the fields of that `type`.",
	value: bind(withForm, func(t *routeTree) *[]Entry { return &t.With }),
}, grpcKey}, policyKeys...))

var methodForm = single(shape{kind: "Go name", schema: typed("string")}, func(v Value) (Text, error) {
	if !isIdentifier(v.Text) {
		return Text{}, v.expected("the name of a method")
	}
	return Text{v.Text, v.Pos}, nil
})

// routeDefinition names the schema of routeSection, which holds itself.
const routeDefinition = "route"

// readNested is routeSection.read. Go refuses a variable whose value refers to itself.
var readNested func(*reader, string, Value) (block[routeTree], bool)

func init() { readNested = routeSection.read }

func routesForm(holds *outline) form[[]routeTree] {
	s := shape{kind: "mapping", section: holds, schema: mappingSchema(anyOf(typed("string"), schema{Ref: "#/definitions/" + routeDefinition}))}
	s.schema.MinKeys = 1
	return form[[]routeTree]{s, readRoutes}
}

var policyNames = newSection("", policyKeys).names

const routesHint = "write each key and its method, as in {OpPing: Ping, default: Unknown}"

func readRoutes(r *reader, key string, v Value) ([]routeTree, bool) {
	switch {
	case v.Kind != Mapping:
		r.mismatch(key, v, "a mapping").Hintf(routesHint)
		return nil, false
	case len(v.Entries) == 0:
		r.Errorf(v.Pos, "%s is empty", key).Hintf(routesHint)
		return nil, false
	}
	var routes []routeTree
	var tree routeTree
	var ok bool
	var last Entry
	for _, e := range r.distinct(r.spread(v.Entries), routeID) {
		r.checkComma(e)
		if !e.listed.IsValid() || e.listed != last.listed { // the keys of a list share their value
			tree, ok = r.readRoute(e)
		}
		last, tree.key = e, e
		if ok {
			routes = append(routes, tree)
		}
	}
	return routes, true
}

func (r *reader) readRoute(e Entry) (routeTree, bool) {
	what := "route " + quote(e.Key.Value)
	switch {
	case e.Value.Kind != Mapping && !isIdentifier(e.Value.Text) && slices.Contains(policyNames, e.Key.Value):
		r.Errorf(e.Key.Pos, "%s is a setting, but here it is among the routes", e.Key.Value).Hintf("put it beside routes:, with the same indentation")
		return routeTree{}, false
	case e.Value.Kind != Scalar && e.Key.Value == grpcKey.name && !e.quotedKey && !slices.ContainsFunc(e.Value.Entries, namesMethod):
		r.Errorf(e.Key.Pos, "grpc is no route, but here it is among them").Hintf("put it beside routes:, with the same indentation")
		return routeTree{}, false
	case !r.admits("a route's method", e.Value, shape{}):
		return routeTree{}, false
	case e.Value.Kind != Mapping && !isIdentifier(e.Value.Text):
		r.mismatch(what, e.Value, "the name of a method").Hintf(routesHint)
		return routeTree{}, false
	case e.Value.Kind != Mapping:
		return routeTree{method: Text{e.Value.Text, e.Value.Pos}}, true
	case slices.ContainsFunc(e.Value.Entries, func(inner Entry) bool { return strings.Contains(inner.Key.Value, "/") }):
		r.Errorf(e.Key.Pos, "the routes of group %s need a key above them", quote(e.Key.Value)).Hintf("put them under routes:")
		return routeTree{}, false
	}
	before := r.Len()
	b, _ := readNested(r, what, e.Value)
	switch {
	case b.has("to") && b.has("routes"):
		r.Errorf(b.keys["to"].key, "%s has both to and routes", what).Hintf("a route has to, and a group has routes; give the group's own path the key /")
	case b.has("to") && b.has("grpc"):
		r.Errorf(b.keys["to"].key, "%s has both to and grpc", what).Hintf("a route has to, and a group has grpc; move one of them to a key of its own")
	case b.has("type") && b.has("grpc") && !b.has("routes"):
		r.Errorf(b.keys["type"].key, "type has no routes here").Hintf("a service's type goes in grpc:, as in grpc: [./rpc.Orders]")
	case !b.has("to") && !b.hasRoutes() && r.Len() == before:
		r.Errorf(e.Key.Pos, "%s has no method", what).Hintf("add to: METHOD, or routes: to make it a group")
	case b.has("with") && !b.has("type"):
		r.Errorf(b.keys["with"].key, "with has no type to set").Hintf("add type: beside it, or move it to where the type is named")
	}
	return settleTree(b), b.set("to") != (b.set("routes") || b.set("grpc"))
}

func namesMethod(e Entry) bool { return foldedKey(e) == "to" }

// settleTree notes which keys of a policy a section has.
func settleTree(b block[routeTree]) routeTree {
	tree := b.val
	if tree.grpc != nil {
		tree.grpc.Pos = b.keys["grpc"].key
	}
	p := &tree.policy
	p.Vars, p.TimeoutPos, p.MaxBodyPos = tree.Vars, b.place("timeout"), b.place("max_body")
	p.Pos = cmp.Or(b.place("use"), b.place("middleware"), p.TimeoutPos, p.MaxBodyPos)
	return tree
}

func isDefaultRoute(e Entry) bool { return e.Key.Value == "default" && !e.quotedKey }

func routeID(e Entry) string {
	if isDefaultRoute(e) {
		return ""
	}
	return "key " + e.Key.Value
}

// spread gives each item of a list key an entry of its own.
func (r *reader) spread(entries []Entry) (all []Entry) {
	for _, e := range entries {
		if e.listKey == nil {
			all = append(all, e)
		} else if len(e.listKey) == 0 {
			r.Errorf(e.Key.Pos, "this list of keys is empty").Hintf("list at least one, as in [get, gets]: Get")
		}
		for _, k := range e.listKey {
			if k.Kind == List || k.Kind == Mapping {
				r.badKey(k)
				continue
			}
			all = append(all, Entry{Key: Text{k.Text, k.Pos}, Value: e.Value, quotedKey: k.quoted, layer: e.layer, listed: e.Key.Pos})
		}
	}
	return all
}

// checkComma refuses what reads as several keys, and is one to YAML.
func (r *reader) checkComma(e Entry) {
	keys := strings.Split(e.Key.Value, ", ")
	if e.quotedKey || len(keys) == 1 {
		return
	}
	for i, k := range keys {
		if keys[i] = strings.TrimSpace(k); strings.ContainsAny(k, "{}[],?") { // which end an item of a list
			keys[i] = strconv.Quote(keys[i])
		}
	}
	r.Errorf(e.Key.Pos, "%s could be one key or several", quote(e.Key.Value)).
		Hintf("write [%s] for a route each, or put it in quotes for one key", strings.Join(keys, ", "))
}
