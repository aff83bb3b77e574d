package cors

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/stagerule"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

const (
	requestMethod    = "Access-Control-Request-Method"
	requestHeaders   = "Access-Control-Request-Headers"
	allowOrigin      = "Access-Control-Allow-Origin"
	allowCredentials = "Access-Control-Allow-Credentials"
)

var preflightVary = http1.Field{Name: "Vary", Value: "Origin, " + requestMethod + ", " + requestHeaders}

// preflight allows just what is asked for. A browser does not take a * for every name if there
// are credentials, and never for Authorization.
func (s *CORS) preflight(r http1.Request, origin []byte) http1.Response {
	allowed, method := s.allow(origin), string(r.Header(requestMethod))
	if allowed == "" {
		return refuse("origins", string(origin))
	}
	if !s.methods.has(method) {
		return refuse("methods", method)
	}
	var names []string
	for value := range r.HeaderValues(requestHeaders) {
		names = append(names, stagerule.Split(strings.ToLower(string(value)))...)
	}
	for _, name := range names {
		if !s.headers.has(name) {
			return refuse("headers", name)
		}
	}
	header := append(make([]http1.Field, 0, 6), preflightVary,
		http1.Field{Name: allowOrigin, Value: allowed},
		http1.Field{Name: "Access-Control-Allow-Methods", Value: method},
		http1.Field{Name: "Access-Control-Max-Age", Value: s.maxAge})
	if len(names) > 0 {
		header = append(header, http1.Field{Name: "Access-Control-Allow-Headers", Value: strings.Join(names, ", ")})
	}
	if s.Credentials {
		header = append(header, http1.Field{Name: allowCredentials, Value: "true"})
	}
	return http1.Response{Status: 204, Header: header}
}

func (l list) has(name string) bool {
	return l.all && stagerule.IsToken(name) || slices.Contains(l.names, name)
}

// refuse names the cause for whoever looks in the browser's tools.
func refuse(key, asked string) http1.Response {
	r := http1.Text(403, fmt.Sprintf("cors: %.200q is not among the allowed %s\n", asked, key))
	r.Header = []http1.Field{preflightVary, {Name: "X-Content-Type-Options", Value: "nosniff"}}
	return r
}
