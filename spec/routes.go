package spec

import (
	"go/token"
	"strconv"
	"strings"
)

func routesForm() form[[]Route] {
	s := shape{kind: "mapping", schema: mappingSchema(typed("string"))}
	s.schema.MinKeys = 1
	return form[[]Route]{s, readRoutes}
}

func readRoutes(r *reader, key string, v Value) ([]Route, bool) {
	const hint = "write each key and its method, as in {OpPing: Ping, default: Unknown}"
	switch {
	case v.Kind != Mapping:
		r.mismatch(key, v, "a mapping").Hintf(hint)
		return nil, false
	case len(v.Entries) == 0:
		r.Errorf(v.Pos, "%s is empty", key).Hintf(hint)
		return nil, false
	}
	var routes []Route
	var refused token.Position // the keys of a list share their method
	for _, e := range r.distinct(r.spread(v.Entries), routeID) {
		r.checkComma(e)
		if !r.admits("a route's method", e.Value, shape{}) {
			continue
		}
		if !isIdentifier(e.Value.Text) {
			if e.Value.Pos != refused {
				r.mismatch("route "+quote(e.Key.Value), e.Value, "the name of a method").Hintf(hint)
			}
			refused = e.Value.Pos
			continue
		}
		routes = append(routes, Route{
			Key:     Value{Kind: Scalar, Pos: e.Key.Pos, Text: e.Key.Value, quoted: e.quotedKey},
			Default: isDefaultRoute(e),
			Method:  Text{e.Value.Text, e.Value.Pos},
		})
	}
	return routes, true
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
			all = append(all, Entry{Key: Text{k.Text, k.Pos}, Value: e.Value, quotedKey: k.quoted, layer: e.layer})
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
