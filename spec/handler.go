package spec

import (
	"strings"
	"unicode"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/scalar"
)

var handlerSection = newSection("a handler", append([]key[routeTree]{{
	name:  "codec",
	doc:   "The short name of a built-in, or the name of a protocol. A handler has either this or `type`.",
	value: bind(codecForm, func(h *routeTree) *Text { return &h.Codec }),
}, {
	name:  "type",
	doc:   "A Go type of your own. A handler whose routes are all in groups with a `type` needs none.",
	value: bind(typeForm, func(h *routeTree) **TypeRef { return &h.Type }),
}, {
	name:  "with",
	doc:   "Values for the handler's exported fields: `max_frame` sets `MaxFrame`.",
	value: bind(withForm, func(h *routeTree) *[]Entry { return &h.With }),
}, {
	name:  "route_by",
	doc:   "The field or method of the message that gives the key for `routes`.",
	value: bind(selectorForm, func(h *routeTree) *Text { return &h.RouteBy }),
}, {
	name:  "routes",
	doc:   "The method for each key or list of keys, at least one. An unquoted `default` takes all other keys. With HTTP, a key can also have a route's settings, or a group.",
	value: bind(routesForm(&routeSection.outline), func(h *routeTree) *[]routeTree { return &h.below }),
}, grpcKey}, policyKeys...))

func pipelineForm() form[[]Handler] {
	handler := checked(handlerSection, checkHandler)
	handler.schema.Type = []string{"object"}
	handler.schema.OneOf = []schema{requiring("codec"), requiring("type"), {AnyOf: []schema{requiring("routes"), requiring("grpc")}, Not: new(anyOf(requiring("codec"), requiring("type")))}}
	read := handler.read
	handler.read = func(r *reader, key string, v Value) (Handler, bool) {
		if v.Kind != Scalar || strings.Contains(v.Text, ":") {
			return read(r, key, v)
		}
		meant := "type"
		if isBuiltin(v.Text) {
			meant = "codec"
		}
		r.mismatch(key, v, "a mapping").Hintf("write %s: before it", meant)
		return Handler{}, false
	}
	list := listOf(handler).like("[{codec: line}, {type: ./handler.Echo}]")
	list.schema.Type, list.schema.MinItems = []string{"array"}, 1
	return form[[]Handler]{list.shape, func(r *reader, key string, v Value) ([]Handler, bool) {
		if v.Kind == List && len(v.Items) == 0 {
			r.Errorf(v.Pos, "%s is empty", key).Hintf("list at least one, as in %s", list.example)
			return nil, false
		}
		return list.read(r, key, v)
	}}
}

func checkHandler(r *reader, b block[routeTree]) Handler {
	if b.has("grpc") && (b.has("codec") || b.has("route_by")) {
		r.refuseGRPC(&b)
	}
	if !b.hasRoutes() || b.has("codec") || b.has("type") {
		r.checkCodecOrType(b.mentions, b.val.Codec)
	}
	if b.set("route_by") && !b.has("routes") {
		r.Errorf(b.keys["route_by"].key, "route_by has no routes to choose from").Hintf("add routes, or remove route_by")
	}
	tree := settleTree(b)
	if tree.policy.Pos.IsValid() && !b.hasRoutes() {
		r.Errorf(tree.policy.Pos, "this setting is for routes, and the handler has none").Hintf("move it to the last handler, a group or a route")
		tree.policy = Policy{}
	}
	return r.flatten(tree, b.mentions)
}

// hasRoutes reports whether a handler or a group has any: gRPC's methods are routes too.
func (m mentions) hasRoutes() bool { return m.has("routes") || m.has("grpc") }

func (r *reader) refuseGRPC(b *block[routeTree]) {
	b.val.grpc = nil
	if b.has("codec") {
		r.Errorf(b.keys["grpc"].key, "grpc is a handler of its own, and no setting of the codec").Hintf(`start it with "- ", as the last handler`)
		return
	}
	r.Errorf(b.keys["grpc"].key, "grpc cannot be beside route_by, as its methods are routed by their paths").Hintf("remove route_by, and write the routes as HTTP patterns")
}

func (r *reader) checkCodecOrType(b mentions, codec Text) {
	switch {
	case b.set("codec") && b.set("type"):
		r.Errorf(b.keys["type"].key, "a handler has either a codec or a type, not both").
			Notef(b.keys["codec"].key, "the codec is set here").
			Hintf(`make them two handlers, each starting with "- "`)
	case b.set("codec") && isPath(codec.Value):
		r.Errorf(b.keys["codec"].key, "codec takes the name of a built-in, but this is a Go type").Hintf("write type: in place of codec:")
	case !b.has("codec") && !b.has("type"):
		r.Errorf(b.pos, "a handler needs codec or type").
			Hintf("add codec: NAME for a built-in, or type: ./handler.Name for your own")
	}
}

func isBuiltin(name string) bool { return indexOfWord(builtin.Names(), name) >= 0 }

var codecForm = single(shape{kind: "name", schema: anyOf(schema{Enum: builtin.Names()}, matching(`^[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)?$`))}, func(v Value) (Text, error) {
	const want = "the name of a built-in, such as line"
	t, err := v.line(want)
	if t.Value = snakeCase(t.Value); err == nil && t.Value == "" {
		err = v.expected(want)
	}
	return t, err
})

func snakeCase(s string) string {
	var b strings.Builder
	var last rune
	for _, r := range s {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.Join(strings.FieldsFunc(b.String(), scalar.IsSeparator), "_")
}

var selectorForm = single(shape{kind: "Go name", schema: typed("string")}, func(v Value) (Text, error) {
	return v.line("the name of a field or a method")
})

var withForm = form[[]Entry]{
	shape{kind: "mapping", schema: typed("object", "null")},
	func(r *reader, key string, v Value) ([]Entry, bool) {
		if v.Kind != Mapping {
			r.mismatch(key, v, "a mapping").Hintf("write each field and its value, as in {max_frame: 64KiB}")
			return nil, false
		}
		v = r.asTyped(v)
		r.takeAll(v)
		return v.Entries, true
	},
}
