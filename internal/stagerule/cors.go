package stagerule

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

// Any stands for every origin, method or field.
const Any = "*"

// CheckCORS returns what is wrong with a text that is given for a key of cors, or nil.
func CheckCORS(key, text string, credentials bool) error {
	for _, item := range Split(text) {
		var err error
		switch {
		case key == "origins":
			_, err = ParseOrigin(item, credentials)
		case key != "methods" && key != "headers" && key != "expose":
		case !IsToken(item):
			err = errName
		case key == "expose" && item == Any && credentials:
			err = errors.New(`with credentials, a browser takes "*" for the name of a field; list the names`)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// An Origin is an item of origins, written as a browser writes it.
type Origin struct {
	Text      string // all of it, or what precedes a wildcard
	Suffix    string // what follows a wildcard of subdomains
	AnyPort   bool
	Subdomain bool
}

// ParseOrigin takes an origin in any case, with or without a final slash or the default port.
func ParseOrigin(text string, credentials bool) (Origin, error) {
	text = strings.ToLower(text)
	switch {
	case text == Any && credentials:
		return Origin{}, errors.New(`"*" with credentials would let any site act as the user; list the origins`)
	case text == "null" && credentials:
		return Origin{}, errors.New("null with credentials would let any site act as the user, from a sandboxed frame")
	case text == Any || text == "null":
		return Origin{Text: text}, nil
	case strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }):
		return Origin{}, errors.New("a browser sends an origin in ASCII; write its host in the xn-- form")
	}
	scheme, host, ok := strings.Cut(text, "://")
	if !ok || scheme == "" {
		return Origin{}, errors.New("an origin needs its scheme, as in https://app.example.com")
	}
	var o Origin
	host, o.Subdomain = strings.CutPrefix(strings.TrimSuffix(host, "/"), "*.")
	host, o.AnyPort = strings.CutSuffix(host, ":*")
	host, err := parseHost(scheme, host, o)
	o.Text = scheme + "://" + host
	if o.Subdomain {
		o.Text, o.Suffix = scheme+"://", "."+host
	}
	return o, err
}

// parseHost returns the host, and its port unless that is the default.
func parseHost(scheme, text string, o Origin) (string, error) {
	switch {
	case strings.ContainsAny(text, "/?#"):
		return "", errors.New("an origin has no path, so it cannot stand for a part of a site")
	case strings.Contains(scheme+text, "*") || o.AnyPort && o.Subdomain:
		return "", errors.New("a * can be the subdomains, as in https://*.example.com, or the port, as in http://localhost:*")
	case scheme == "ws" || scheme == "wss" || scheme == "file":
		return "", errors.New("no page has an origin with that scheme; write that of the page which calls")
	}
	u, err := url.Parse(scheme + "://" + text)
	if err != nil || u.User != nil || u.Hostname() == "" || text[0] == '.' || o.AnyPort && u.Port() != "" {
		return "", errors.New("an origin is a scheme, a host and perhaps a port, as in https://app.example.com:8443")
	}
	host := strings.TrimSuffix(text, ":"+u.Port())
	if o.Subdomain && host != "localhost" && !strings.Contains(strings.TrimSuffix(host, "."), ".") {
		return "", errors.New("a * before a top-level domain would let in other people's sites")
	}
	if u.Port() == "" {
		return host, nil
	}
	switch port, err := strconv.ParseUint(u.Port(), 10, 16); {
	case err != nil || port == 0:
		return "", errors.New("an origin's port is from 1 to 65535")
	case scheme == "http" && port == 80 || scheme == "https" && port == 443:
		return host, nil
	default:
		return host + ":" + strconv.FormatUint(port, 10), nil
	}
}

// Matches reports whether o takes the value of an Origin field.
func (o Origin) Matches(sent []byte) bool {
	if len(sent) < len(o.Text)+len(o.Suffix) || string(sent[:len(o.Text)]) != o.Text {
		return false
	}
	rest := sent[len(o.Text):]
	switch {
	case o.Subdomain:
		n := len(rest) - len(o.Suffix)
		return string(rest[n:]) == o.Suffix && consistsOf(rest[:n], "abcdefghijklmnopqrstuvwxyz0123456789-_.")
	case o.AnyPort && len(rest) > 0:
		return rest[0] == ':' && consistsOf(rest[1:], "0123456789")
	}
	return len(rest) == 0
}

func consistsOf(text []byte, allowed string) bool {
	for _, b := range text {
		if strings.IndexByte(allowed, b) < 0 {
			return false
		}
	}
	return len(text) > 0
}
