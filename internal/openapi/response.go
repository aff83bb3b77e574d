package openapi

import (
	"cmp"
	"go/types"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
)

const otherwise = "default"

func (d *describer) responses(e endpoint) map[string]response {
	all := map[string]response{}
	if e.Input != nil {
		all["400"] = d.failure("The request is not valid.")
	}
	switch {
	case e.Result != nil:
		all[otherwise] = d.failure("An error.")
		d.addResult(all, e.Result)
	case e.OneWay:
		all[otherwise] = d.failure("An error.")
		all["204"] = response{Description: http.StatusText(http.StatusNoContent)}
	default:
		all[otherwise] = response{Description: "The route writes its own response, which is not described.", Content: content{mediaAny: {}}}
	}
	if len(e.Middleware) > 0 { // which may refuse in any form
		all[otherwise].Content[mediaAny] = media{}
	}
	for status, r := range all {
		if e.method == http.MethodHead || status == "204" || status == "304" {
			r.Content = nil
			all[status] = r
		}
	}
	return all
}

func (d *describer) failure(description string) response {
	return response{Description: description, Content: content{mediaJSON: {new(d.schemas.failure())}}}
}

// addResult adds a response for each status that r can have.
func (d *describer) addResult(all map[string]response, r *httpplan.Result) {
	usual := http.StatusOK
	if r.JSON == nil {
		usual = http.StatusNoContent
	}
	statuses := d.statusesOf(r)
	for _, status := range statuses {
		status = cmp.Or(status, usual)
		all[strconv.Itoa(status)] = d.success(r, cmp.Or(http.StatusText(status), "The result."), status >= 400)
	}
	if statuses != nil {
		d.addNil(all, r, strconv.Itoa(usual))
		return
	}
	all["2XX"] = d.success(r, "The result, which chooses its status.", false)
	if slices.ContainsFunc(r.Headers, func(p *httpplan.Param) bool { return strings.EqualFold(p.Name, "Location") }) {
		all["3XX"] = all["2XX"]
	}
	if r.JSON != nil && !types.IsInterface(r.Type) {
		all[otherwise] = d.success(r, "An error, or the result with another status.", true)
	}
}

// statusesOf returns nil if they are not known. 0 is the usual one.
func (d *describer) statusesOf(r *httpplan.Result) []int {
	if !r.HasStatus {
		return []int{0}
	}
	elem, _ := gotype.Deref(r.Type)
	if types.IsInterface(elem) {
		return nil
	}
	method := d.source.method(elem, "HTTPStatus")
	statuses, known := d.statuses[method]
	if !known {
		statuses = d.source.constantResults(method)
		if slices.ContainsFunc(statuses, func(status int) bool { return status != 0 && (status < 200 || status > 599) }) {
			statuses = nil
		}
		d.statuses[method] = statuses
	}
	return statuses
}

// addNil adds the response to a nil pointer whose HTTPStatus cannot be called.
func (d *describer) addNil(all map[string]response, r *httpplan.Result, usual string) {
	elem, pointer := gotype.Deref(r.Type)
	if _, listed := all[usual]; listed || !pointer {
		return
	}
	if _, takesNil := gotype.Deref(d.source.method(elem, "HTTPStatus").Signature().Recv().Type()); !takesNil {
		all[usual] = response{Description: "There is no result.", Content: content{mediaJSON: {new(ofType("null"))}}}
	}
}

// success describes r, under a status that errors may have too.
func (d *describer) success(r *httpplan.Result, description string, orError bool) response {
	_, pointer := gotype.Deref(r.Type)
	described := response{Description: description, Headers: map[string]parameter{}, Content: content{}}
	var bodies []schema
	if r.JSON != nil {
		body := d.schemas.body(r.JSON, side{}, r.Headers != nil)
		if r.JSON.Nullable() {
			body = body.orNull()
		}
		bodies = append(bodies, body)
	}
	if orError {
		bodies = append(bodies, d.schemas.failure())
	}
	switch len(bodies) {
	case 1:
		described.Content[mediaJSON] = media{&bodies[0]}
	case 2:
		described.Content[mediaJSON] = media{&schema{AnyOf: bodies}}
	}
	for _, p := range r.Headers {
		if !strings.EqualFold(p.Name, "Content-Type") {
			described.Headers[p.Name] = d.header(p, !pointer && !orError)
		} else if r.JSON != nil {
			described.Content[mediaAny] = described.Content[mediaJSON]
		}
	}
	return described
}

// header describes a field of a result, which is present if that is.
func (d *describer) header(p *httpplan.Param, present bool) parameter {
	s, _ := textSchema(p)
	neverEmpty := s.Type.name != "string"
	var about schema
	d.source.docOf(p.Var).annotate(&about)
	if p.Format == httpplan.Duration {
		s, about.Description = formatted("integer", "int64"), paragraphs(about.Description, "In seconds.")
	}
	if p.Repeated && !strings.EqualFold(p.Name, "Set-Cookie") { // which is not a list
		s = arrayOf(s)
	}
	return parameter{Description: about.Description, Deprecated: about.Deprecated, Required: present && neverEmpty && !p.Optional && !p.Repeated, Schema: s}
}

// errorComponents describe what typed.Refuse sends. The first is the whole of it.
func errorComponents() []*component {
	text := func(description string) schema {
		return schema{Type: jsonType{name: "string"}, Description: description}
	}
	field := ofType("object")
	field.Description, field.Required = "A part of a request that is at fault.", []string{"name", "error"}
	field.Properties.add("name", text("A parameter, or a path in the body such as `items[2].sku`. It is empty for the input as a whole."))
	field.Properties.add("error", text("What is wrong with it."))
	part := &component{name: "FieldError", schema: field}
	s := ofType("object")
	s.Description, s.Required = "Why a request failed.", []string{"error"}
	s.Properties.add("error", text("A message for people."))
	s.Properties.add("fields", arrayOf(schema{Ref: part}))
	return []*component{{name: "Error", schema: s}, part}
}
