package websocket

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// allows leaves the scheme out of the same-host rule, since TLS may have ended at a proxy.
func (o Options) allows(origin, host string) bool {
	u, ok := parseOrigin(origin)
	switch {
	case !ok: // "null", from a file or a sandbox
		return slices.Contains(o.Origins, "*") || origin == "null" && slices.Contains(o.Origins, origin)
	case u.Host != "" && strings.EqualFold(u.Host, host):
		return true
	}
	return slices.ContainsFunc(o.Origins, func(entry string) bool {
		prefix, suffix, wild := strings.Cut(withoutDefaultPort(strings.ToLower(entry)), "*")
		rest, ok := strings.CutPrefix(withoutDefaultPort(origin), prefix)
		return ok && (rest == "" || wild) && strings.HasSuffix(rest, suffix)
	})
}

// parseOrigin takes a scheme and a host with nothing after it, in lower case.
func parseOrigin(origin string) (u *url.URL, ok bool) {
	u, err := url.Parse(origin)
	return u, err == nil && origin == u.Scheme+"://"+u.Host && (u.Host != "" || u.Scheme == "file")
}

// withoutDefaultPort writes an origin as a browser does.
func withoutDefaultPort(origin string) string {
	switch scheme, _, _ := strings.Cut(origin, ":"); scheme {
	case "http":
		return strings.TrimSuffix(origin, ":80")
	case "https":
		return strings.TrimSuffix(origin, ":443")
	}
	return origin
}

// checkOrigins refuses an entry that would silently lock its site out.
func (o Options) checkOrigins() error {
	for _, entry := range o.Origins {
		if entry != "null" && !canMatch(strings.ToLower(entry)) {
			return fmt.Errorf("websocket: %q in Options.Origins can never match; write the page's scheme and host, "+
				"in ASCII, with no path and at most one *, as in https://*.example.com", entry)
		}
	}
	return nil
}

// canMatch tries the star as a part of a name, of a port, and as all before the host.
func canMatch(entry string) bool {
	if strings.Count(entry, "*") > 1 || strings.ContainsFunc(entry, func(r rune) bool { return r > unicode.MaxASCII }) {
		return false
	}
	stars := []string{"a", "1"}
	if strings.HasPrefix(entry, "*") {
		stars = append(stars, "a://a")
	}
	return slices.ContainsFunc(stars, func(text string) bool {
		u, ok := parseOrigin(strings.Replace(entry, "*", text, 1))
		return ok && u.Scheme != "ws" && u.Scheme != "wss" // which no page is served by
	})
}
