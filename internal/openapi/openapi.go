package openapi

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// Options are what a spec does not say.
type Options struct {
	Listener string   // may be "" if only one has HTTP routes
	Version  string   // of the API
	Servers  []string // the URLs at which clients reach it
}

// An Omission is a route that OpenAPI has no place for.
type Omission struct {
	Pattern string `json:"pattern"`
	Reason  string `json:"reason"`
}

// A describer makes one document.
type describer struct {
	pipeline *plan.Pipeline
	source   *source
	schemas  *schemas
	security *security
	ids      nameSet
	tags     []tag
	tagged   map[string]bool
	statuses map[*types.Func][]int
}

// Describe returns the document as JSON, and the routes that it leaves out.
func Describe(p *plan.Plan, o Options) ([]byte, []Omission, error) {
	l, err := pick(p, o.Listener)
	if err != nil {
		return nil, nil, err
	}
	src := newSource(p.Source)
	d := &describer{
		pipeline: l.Pipeline, source: src, schemas: newSchemas(src, &p.Output), security: newSecurity(src),
		ids: nameSet{}, tagged: map[string]bool{}, statuses: map[*types.Func][]int{},
	}
	doc := document{OpenAPI: "3.1.0", Info: info{Title: p.Spec.Name.Value, Version: o.Version}}
	for _, url := range o.Servers {
		doc.Servers = append(doc.Servers, server{url})
	}
	doc.Paths, doc.Omitted = d.paths(httpplan.Of(l.Pipeline).Routes)
	if err := d.security.errs.Err("", nil); err != nil {
		return nil, nil, err
	}
	doc.Tags, doc.Components = d.tags, components{d.schemas.named(), d.security.schemes}
	text, err := encode(doc, "  ")
	return text, doc.Omitted, err
}

func pick(p *plan.Plan, name string) (*plan.Listener, error) {
	var names []string
	var listeners []*plan.Listener
	for _, l := range p.Listeners {
		if h := httpplan.Of(l.Pipeline); h != nil && len(h.Routes) > 0 && !onlyGRPC(h) {
			names, listeners = append(names, l.Name.Value), append(listeners, l)
		}
	}
	switch i := slices.Index(names, name); {
	case len(names) == 0:
		return nil, errors.New("there is nothing to describe: no listener has routes that are HTTP patterns, such as GET /notes/{id}")
	case i >= 0:
		return listeners[i], nil
	case name != "":
		return nil, fmt.Errorf("no listener named %q has HTTP routes; -listener takes %s", name, diag.OneOf(names))
	case len(names) > 1:
		return nil, fmt.Errorf("several listeners have HTTP routes; choose one with -listener, which takes %s", diag.OneOf(names))
	}
	return listeners[0], nil
}

func onlyGRPC(h *httpplan.Pipeline) bool {
	return h.GRPC != nil && !slices.ContainsFunc(h.Routes, func(r *httpplan.Route) bool { return r.Method != "" && r.RPC == nil })
}

// A nameSet gives out names that differ in more than case, as the generators of clients
// need. It counts the times that each has been asked for.
type nameSet map[string]int

func (s nameSet) has(name string) bool { return s[strings.ToLower(name)] > 0 }

// take returns name, with a number after it if need be.
func (s nameSet) take(name string) string {
	key := strings.ToLower(name)
	if s[key]++; s[key] == 1 {
		return name
	}
	return s.take(fmt.Sprint(name, s[key]))
}
