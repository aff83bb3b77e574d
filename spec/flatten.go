package spec

import "strings"

// maxRoutes bounds memory: lists of keys in nested groups multiply.
const maxRoutes = 100_000

// A flattening turns a handler's groups into routes with whole patterns, each listed
// with the type that has its method.
type flattening struct {
	*reader
	owners   []Handler // the handler itself, and then its delegates
	index    map[Identity]int
	policies []*Policy
	grpc     []*GRPC
	routes   int
}

func (r *reader) flatten(tree routeTree, keys mentions) Handler {
	f := &flattening{reader: r, owners: []Handler{tree.Handler}, index: map[Identity]int{tree.Identity(): 0}}
	var outermost *Policy
	if tree.policy.Pos.IsValid() {
		outermost = f.add(tree.policy, nil)
		outermost.Group, outermost.OfHandler = true, true
	}
	f.addGRPC(tree.grpc, outermost)
	f.walk(tree.below, 0, outermost)
	h := f.owners[0]
	h.Policies, h.GRPC = f.policies, f.grpc
	for _, d := range f.owners[1:] {
		if d.Routes != nil {
			h.Delegates = append(h.Delegates, d)
		}
	}
	switch {
	case keys.has("grpc") && keys.has("with") && !keys.has("type") && !keys.has("codec"):
		r.Errorf(keys.keys["with"].key, "with has no type to set").Hintf("for a service's fields, write grpc: [{type: ./rpc.Orders, with: {...}}]")
	case keys.has("routes") && !keys.has("type") && !keys.has("codec") && (h.Routes != nil || keys.has("with")):
		r.Errorf(keys.pos, "a handler needs codec or type").Hintf("add type: ./handler.Name, which has the methods of its routes")
	case h.RouteBy.Value != "" && h.Policies != nil:
		r.Errorf(h.Policies[0].Pos, "a route of a handler with route_by is only a key and a method").
			Hintf("groups, use, middleware, timeout and max_body are for HTTP patterns")
		h.Delegates, h.Policies, h.GRPC = nil, nil, nil
	}
	return h
}

func (f *flattening) add(p Policy, within *Policy) *Policy {
	p.Within = within
	if within != nil {
		p.Prefix = within.Prefix
	}
	f.policies = append(f.policies, &p)
	return &p
}

func (f *flattening) walk(trees []routeTree, owner int, within *Policy) {
	for _, t := range trees {
		f.routes++
		if f.routes == maxRoutes {
			f.Errorf(t.key.Key.Pos, "the handler has more than %d routes", maxRoutes).Hintf("use wildcards in place of lists of keys")
		}
		if f.routes >= maxRoutes {
			return
		}
		policy, isGroup := within, t.method.Value == ""
		if isGroup || t.policy.Pos.IsValid() || t.Type != nil {
			policy = f.add(t.policy, within)
			policy.Pos, policy.Group = t.key.Key.Pos, isGroup
		}
		if !isGroup {
			f.addRoute(t, f.ownerOf(t, owner), policy)
			continue
		}
		extended := f.extend(policy, t.key)
		if extended {
			f.addGRPC(t.grpc, policy)
			f.walk(t.below, f.ownerOf(t, owner), policy)
		}
	}
}

// ownerOf returns the index of the type that has t's methods. Those who name a type
// with no settings share one value of it.
func (f *flattening) ownerOf(t routeTree, enclosing int) int {
	if t.Type == nil {
		return enclosing
	}
	i, known := f.index[t.Identity()]
	if !known {
		i, f.owners = len(f.owners), append(f.owners, Handler{Type: t.Type, With: t.With})
		f.index[t.Identity()] = i
	}
	return i
}

// extend adds a group's key to the prefix of its policy, and reports whether it could.
func (f *flattening) extend(p *Policy, key Entry) bool {
	text := key.Key.Value
	switch {
	case !strings.Contains(text, "/") || strings.ContainsAny(text, " \t"):
		f.Errorf(key.Key.Pos, "%s is a group, so its key is a prefix of paths", quote(text)).
			Hintf("write it as in /orders, and give each route within it its method; or write to: in place of routes:")
	case strings.Contains(text, "...}") || strings.Contains(text, "{$}"):
		f.Errorf(key.Key.Pos, "%s ends a path, so it cannot be the prefix of a group", quote(text)).Hintf("move that wildcard to the routes")
	case p.Prefix != "" && text[0] != '/':
		f.Errorf(key.Key.Pos, "%s is within the group %s, so it must begin with a slash", quote(text), quote(p.Prefix)).Hintf("only an outermost key can have a host")
	default:
		p.Prefix += strings.TrimSuffix(text, "/")
		return true
	}
	return false
}

func (f *flattening) addRoute(t routeTree, owner int, policy *Policy) {
	e := t.key
	route := Route{
		Key:     Value{Kind: Scalar, Pos: e.Key.Pos, Text: e.Key.Value, quoted: e.quotedKey},
		Default: isDefaultRoute(e), Method: t.method, Policy: policy, Order: f.routes,
	}
	if policy != nil && policy.Prefix != "" && !route.Default {
		method, path, found := strings.Cut(e.Key.Value, "/")
		switch {
		case !found || strings.TrimRight(method, " \t") == method && method != "" || len(strings.Fields(method)) > 1:
			f.Errorf(e.Key.Pos, "%s is within the group %s, so it must be [METHOD ]/PATH", quote(e.Key.Value), quote(policy.Prefix)).
				Hintf("write it as in GET /{id}; GET / is the prefix itself")
			return
		case path == "" && strings.Contains(policy.Prefix, "/"):
			route.Key.Text = method + policy.Prefix
		default:
			route.Key.Text = method + policy.Prefix + "/" + path
		}
	}
	f.owners[owner].Routes = append(f.owners[owner].Routes, route)
}
