package openapi

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/httpplan"
)

const (
	mediaJSON = "application/json"
	mediaAny  = "*/*"
)

// parameters has one for each wildcard, typed or not, under the name that the path gives it.
func (d *describer) parameters(e endpoint, names []string) (all []parameter) {
	for _, name := range names {
		all = append(all, parameter{Name: name, In: string(httpplan.Path), Required: true, Schema: ofType("string")})
	}
	var params []*httpplan.Param
	if e.Input != nil {
		params = e.Input.Params
	}
	for _, p := range params {
		s := d.paramSchema(p)
		described := parameter{Name: p.Name, In: string(p.Place), Required: p.Rules.Needed(p.Var.Type())}
		described.Description, described.Deprecated, s.Description, s.Deprecated = s.Description, s.Deprecated, "", false
		described.Schema = s
		switch p.Place {
		case httpplan.Form:
		case httpplan.Path:
			i := slices.Index(e.wildcards, p.Name)
			described.Name, described.Required = names[i], true
			all[i] = described
		default:
			all = append(all, described)
		}
	}
	if e.rest {
		last := &all[len(names)-1]
		last.Description = paragraphs(last.Description, "It is the rest of the path, and may have slashes.")
	}
	return all
}

// durationPattern is the syntax of time.ParseDuration.
const durationPattern = `^[-+]?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$`

// textSchema is that of one value of a parameter, or of a response's header.
func textSchema(p *httpplan.Param) (s schema, spelling spelling) {
	switch s = ofType("string"); p.Format {
	case httpplan.String, httpplan.Bool, httpplan.Int, httpplan.Uint, httpplan.Float:
		return basicSchema(p.Elem.Underlying().(*types.Basic)), asItself
	case httpplan.Bytes:
		return s, asItself
	case httpplan.Duration:
		s.Pattern, s.Description = durationPattern, "A duration such as 90s or 1h30m."
		return s, asDuration
	case httpplan.Time:
		if p.Place == httpplan.Header {
			s.Format = "http-date"
		} else {
			s.Format = "date-time"
		}
		return s, asUnknown
	}
	return marshaledText(p.Elem), asUnknown
}

func (d *describer) paramSchema(p *httpplan.Param) schema {
	s, spelling := textSchema(p)
	form := s.Description
	if s.Description = ""; spelling == asItself {
		s.Examples = d.source.constantsOf(p.Elem)
	}
	if p.Repeated {
		s = arrayOf(s)
	}
	d.source.docOf(p.Var).annotate(&s)
	s.Description = paragraphs(s.Description, form)
	applyRules(&s, p.Rules, spelling)
	if p.Rules.Needed(p.Var.Type()) && !p.Optional && (p.Repeated || p.Format == httpplan.String || p.Format == httpplan.Bytes) {
		refuseEmpty(&s) // which counts as absent
	}
	return s
}

func (d *describer) requestBody(e endpoint) *requestBody {
	switch in := e.Input; {
	case in != nil && in.HasJSON:
		side := side{input: true, checks: in.Checks}
		s := d.schemas.body(in.JSON, side, in.Params != nil)
		if in.OptionalJSON {
			s = s.orNull()
		}
		return &requestBody{Required: !in.OptionalJSON, Content: content{mediaJSON: {&s}}}
	case in != nil && in.Has(httpplan.Form):
		return d.form(in)
	case !e.Typed() && !e.NoRequest && slices.Contains(bodyMethods, e.method): // or no client could send one
		return &requestBody{Content: content{mediaAny: {}}}
	}
	return nil
}

func (d *describer) form(in *httpplan.Input) *requestBody {
	s := ofType("object")
	for _, p := range in.Params {
		if p.Place != httpplan.Form {
			continue
		}
		s.Properties.add(p.Name, d.paramSchema(p))
		if p.Rules.Needed(p.Var.Type()) {
			s.Required = append(s.Required, p.Name)
		}
	}
	return &requestBody{Required: s.Required != nil, Content: content{"application/x-www-form-urlencoded": {&s}, "multipart/form-data": {&s}}}
}
