package openapi

import (
	"slices"
	"strings"
	"unicode"

	"github.com/loopgen/loopgen/internal/gotype"
)

// operation describes e, under a path whose wildcards have those names.
func (d *describer) operation(e endpoint, wildcards []string) operation {
	method := d.source.method(e.Handler.Type, e.Method)
	doc, group := d.source.docOf(method), groupOf(e)
	op := operation{
		ID: d.operationID(e, group), Deprecated: doc.deprecated(), Security: d.security.of(d.pipeline, e.Route, method),
		Parameters: d.parameters(e, wildcards), Body: d.requestBody(e), Responses: d.responses(e),
	}
	op.Summary, op.Description = doc.split()
	if e.subtree {
		op.Description = paragraphs(op.Description, "It also takes every path below this one that has no route of its own.")
	}
	if e.host != "" {
		op.Servers = []server{{"//" + e.host}}
	}
	if group != "" {
		op.Tags = []string{group}
		d.addTag(group, e)
	}
	return op
}

// groupOf returns the literal segments in the prefix of the route's group.
func groupOf(e endpoint) string {
	_, prefix, _ := strings.Cut(e.Group, "/")
	var literals []string
	for segment := range strings.SplitSeq(prefix, "/") {
		if segment != "" && !strings.HasPrefix(segment, "{") {
			literals = append(literals, unescape(segment))
		}
	}
	return strings.Join(literals, "/")
}

func (d *describer) addTag(name string, first endpoint) {
	if d.tagged[name] {
		return
	}
	t := tag{Name: name}
	if first.Handler != d.pipeline.Last() {
		t.Description = d.source.docOf(first.Handler.Type.Obj()).markdown()
	}
	d.tagged[name], d.tags = true, append(d.tags, t)
}

// operationID depends on the route alone, unless an earlier one has the same name. So
// adding a route after the others renames nothing in a client.
func (d *describer) operationID(e endpoint, group string) string {
	if pkg := e.Handler.Type.Obj().Pkg(); group == "" && pkg != d.pipeline.Last().Type.Obj().Pkg() {
		group = pkg.Name()
	}
	var words []string
	for segment := range strings.SplitSeq(group, "/") {
		if !mentions(e.Method, segment) {
			words = append(words, segment)
		}
	}
	words = append(words, e.Method)
	if e.anyMethod {
		words = append(words, strings.ToLower(e.method))
	}
	id := gotype.Unexported(strings.Join(words, " "))
	if d.ids.has(id) {
		if !e.anyMethod {
			id += gotype.Exported(strings.ToLower(e.method))
		}
		id = gotype.Unexported(id + " " + strings.ReplaceAll(unescape(e.path()), "{", " by "))
	}
	return d.ids.take(id)
}

// mentions reports whether one of the words of a Go name is the noun, or its singular.
func mentions(name, noun string) bool {
	noun = gotype.Exported(noun)
	return slices.ContainsFunc([]string{noun, strings.TrimSuffix(noun, "s")}, func(word string) bool {
		_, after, found := strings.Cut(name, word)
		return found && strings.IndexFunc(after, unicode.IsLower) != 0
	})
}
