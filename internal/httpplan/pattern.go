package httpplan

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/spec"
)

// A patternSet has ServeMux itself judge the patterns.
type patternSet struct {
	errs *diag.List
	mux  *http.ServeMux
	keys []spec.Value
}

func newPatternSet(errs *diag.List) *patternSet {
	return &patternSet{errs: errs, mux: http.NewServeMux()}
}

// register returns the complaint that mux would panic with, or "".
func register(mux *http.ServeMux, patterns ...string) (complaint string) {
	defer func() {
		if v := recover(); v != nil {
			complaint = fmt.Sprint(v)
		}
	}()
	for _, p := range patterns {
		mux.Handle(p, http.NotFoundHandler())
	}
	return ""
}

func (s *patternSet) add(key spec.Value) bool {
	if complaint := register(http.NewServeMux(), key.Text); complaint != "" {
		complaint = strings.TrimPrefix(complaint, fmt.Sprintf("parsing %q: ", key.Text))
		if _, reason, found := strings.Cut(complaint, ": "); found && strings.HasPrefix(complaint, "at offset") {
			complaint = reason
		}
		s.errs.Errorf(key.Pos, "%q is not an HTTP pattern: %s", key.Text, complaint).Hintf("write [METHOD ][HOST]/PATH, as in GET /notes/{id}")
		return false
	}
	if cause, fix := foreignSyntax(key.Text); cause != "" {
		s.errs.Errorf(key.Pos, "%q would not match what it seems to: %s", key.Text, cause).Hintf("%s", fix)
		return false
	}
	complaint := register(s.mux, key.Text)
	if complaint != "" {
		s.conflict(key)
		return false
	}
	s.keys = append(s.keys, key)
	return true
}

// match returns the pattern that takes a request.
func (s *patternSet) match(method, host, path string) string {
	_, pattern := s.mux.Handler(&http.Request{Method: method, Host: host, URL: &url.URL{Path: path}})
	return pattern
}

func (s *patternSet) conflict(key spec.Value) {
	d := s.errs.Errorf(key.Pos, "%q conflicts with an earlier route", key.Text)
	for i := 0; i < len(s.keys) && s.errs.Len() <= diag.MaxShown; i++ { // a search for each of many would be quadratic
		other := s.keys[i]
		if _, why, found := strings.Cut(register(http.NewServeMux(), other.Text, key.Text), ":\n"); found {
			d.Notef(other.Pos, "%s", strings.Join(strings.Fields(why), " ")).
				Hintf("where two patterns match the same request, one must match only what the other does, and less")
			return
		}
	}
}

var httpMethods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE"}

// foreignSyntax finds the habits from other routers that ServeMux would take literally.
func foreignSyntax(pattern string) (cause, fix string) {
	method, host, path := splitPattern(pattern)
	switch upper := strings.ToUpper(method); {
	case method != upper && slices.Contains(httpMethods, upper):
		return "methods are in upper case", "write " + upper
	case slices.Contains(httpMethods, strings.ToUpper(host)):
		return host + " is read as a host", "put a space between the method and the path"
	case strings.ContainsAny(host, " \t,|"):
		return "a pattern has one method", "give each method a route of its own, or leave the method out to take them all"
	case strings.Count(host, ":") == 1 && method != "CONNECT":
		return "a host is matched without its scheme and its port", "leave them out"
	case strings.Contains(path, "//") || strings.Contains(path+"/", "/./") || strings.Contains(path+"/", "/../"):
		return "a path with an empty or a dot segment is redirected before it is routed", "write the path without them"
	case strings.Contains(path, "?"):
		return "the query plays no part in routing", "read it with r.Query; write a literal question mark as %3F"
	case strings.Contains(path, "/:"):
		return "a colon makes no wildcard", "write {name}; write a literal colon as %3A"
	case strings.Contains(path, "/*"):
		return "a star makes no wildcard", "write {name...}, or end with a slash; write a literal star as %2A"
	}
	return "", ""
}

// splitPattern takes apart a pattern that ServeMux has accepted.
func splitPattern(pattern string) (method, host, path string) {
	if i := strings.IndexAny(pattern, " \t"); i >= 0 {
		method, pattern = pattern[:i], strings.TrimLeft(pattern[i:], " \t")
	}
	slash := strings.IndexByte(pattern, '/')
	return method, pattern[:slash], pattern[slash:]
}
