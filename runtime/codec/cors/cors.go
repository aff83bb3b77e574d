// Package cors implements codec: cors, which lets the pages of other origins call a server.
//
// It acts on whatever response the request gets, after every OnWrite has seen that. A
// request that an earlier stage refuses never reaches it, and nor does malformed input.
//
// Upper case, a final slash and the default port make no difference to an origin.
// https://*.example.com takes the subdomains at any depth, but not example.com. An origin
// that could never match, such as one with a path or no scheme, is an error at generation,
// or in New if it comes from a variable. With Credentials, so are the origins * and null,
// and an Expose of *.
//
// Accept, Accept-Language, Content-Language and Range need no permission.
//
//   - The stage answers a preflight itself, so no later stage asks it for credentials. It
//     is a 204, or a 403 whose body says which origin, method or field is not allowed.
//   - Unless origins is "*", every response has Vary: Origin, merged with the route's Vary.
//   - For an allowed origin, the stage's Access-Control-Allow-Origin replaces a route's
//     own, such as that of a proxy's upstream.
package cors

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopgen/loopgen/internal/stagerule"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/loop"
)

// CORS is codec: cors. One serves all the connections of a server. An item of any of its
// lists may be several, with commas or spaces between them.
type CORS struct {
	// Origins are those whose pages may read the responses: https://app.example.com,
	// https://*.example.com, http://localhost:*, or * for all.
	Origins []string
	// Methods are allowed beside GET, HEAD and POST; none for PUT, PATCH and DELETE, or * for all.
	Methods []string
	// Headers are the fields that a page may send beside Authorization, Content-Type
	// and those that need no permission; * for all.
	Headers []string
	// Expose are the fields of a response that a page may read beside the usual ones.
	Expose []string
	// Credentials lets pages send the user's cookies.
	Credentials bool
	// MaxAge is how long a browser may keep the answer to a preflight; 0 for 10 minutes.
	MaxAge time.Duration `loopgen:"min=1s"`

	prepared         bool
	anyOrigin        bool
	exact            map[string]string // each to itself, so that a match allocates nothing
	wildcards        []stagerule.Origin
	methods, headers list
	expose, maxAge   string
}

// Prepare checks the settings. Generated code calls it once they are set.
func (s *CORS) Prepare() error {
	for _, setting := range []struct {
		key   string
		texts []string
	}{{"origins", s.Origins}, {"methods", s.Methods}, {"headers", s.Headers}, {"expose", s.Expose}} {
		for i, item := range split(setting.texts) {
			if err := stagerule.CheckCORS(setting.key, item, s.Credentials); err != nil {
				return fmt.Errorf("item %d of %s: %w", i+1, setting.key, err)
			}
		}
	}
	s.exact = map[string]string{}
	for _, item := range split(s.Origins) {
		switch o, _ := stagerule.ParseOrigin(item, s.Credentials); { // which is checked above
		case o.Text == stagerule.Any:
			s.anyOrigin = true
		case o.AnyPort || o.Subdomain:
			s.wildcards = append(s.wildcards, o)
		default:
			s.exact[o.Text] = o.Text
		}
	}
	methods := cmp.Or(strings.Join(split(s.Methods), ","), "PUT,PATCH,DELETE")
	s.methods = newList("GET,HEAD,POST", strings.ToUpper(methods))
	s.headers = newList("accept,accept-language,authorization,content-language,content-type,range", strings.ToLower(strings.Join(s.Headers, ",")))
	s.expose = strings.Join(split(s.Expose), ", ")
	s.maxAge = strconv.Itoa(int(cmp.Or(s.MaxAge, 10*time.Minute) / time.Second))
	s.prepared = true
	return nil
}

func split(texts []string) []string { return stagerule.Split(strings.Join(texts, ",")) }

// A list is the methods or the fields that are allowed.
type list struct {
	names []string
	all   bool
}

func newList(texts ...string) list {
	names := split(texts)
	return list{names, slices.Contains(names, stagerule.Any)}
}

// OnMessage answers a preflight, and passes on any other request. Whatever response that
// gets has the CORS fields, if its origin is allowed.
func (s *CORS) OnMessage(c loop.Conn[http1.Response], r http1.Request) (http1.Request, error) {
	if !s.prepared { // it is embedded in a handler of the user's
		if err := s.Prepare(); err != nil {
			return r, fmt.Errorf("cors: %w", err)
		}
	}
	x := exchange.Request(r).Exchange()
	if x == nil {
		return r, exchange.ErrStale
	}
	origin := r.Header("Origin")
	if origin != nil && r.Method() == "OPTIONS" && r.Header(requestMethod) != nil {
		return r, cmp.Or(c.Write(s.preflight(r, origin)), loop.Drop)
	}
	if !s.anyOrigin { // even with no Origin, or a cache would give this response to a page
		x.AddField("Vary", "Origin")
	}
	allowed := s.allow(origin)
	if allowed == "" {
		return r, nil
	}
	x.SetField(allowOrigin, allowed)
	if s.Credentials {
		x.SetField(allowCredentials, "true")
	}
	if s.expose != "" {
		x.AddField("Access-Control-Expose-Headers", s.expose)
	}
	return r, nil
}

// allow returns the value of Access-Control-Allow-Origin, or "" for none.
func (s *CORS) allow(origin []byte) string {
	if s.anyOrigin {
		return stagerule.Any
	}
	if text, ok := s.exact[string(origin)]; ok {
		return text
	}
	for _, o := range s.wildcards {
		if o.Matches(origin) {
			return string(origin)
		}
	}
	return ""
}
