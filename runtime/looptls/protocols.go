package looptls

import (
	"crypto/tls"
	"errors"
	"slices"
	"strings"
)

const (
	http1 = "http/1.1"
	http2 = "h2"
	// acme ends with the handshake, so no codec has to speak it (RFC 8737).
	acme = "acme-tls/1"
)

// offer returns which of the configured protocols a listener offers to a client
// that asks for some. One that the codec does not speak would get it no answer.
func (o *Options) offer(configured, asked []string) []string {
	hasACME := slices.Contains(configured, acme) || slices.Contains(o.ALPN, acme)
	if hasACME && slices.Contains(asked, acme) {
		return []string{acme}
	}
	unspoken := func(p string) bool {
		switch {
		case p == acme:
			return true
		case slices.Contains(o.ALPN, p):
			return false
		case o.Speaks != nil:
			return !slices.Contains(o.Speaks, p)
		}
		return hasACME && (p == http1 || p == http2) // an ACME library lists them for net/http
	}
	if spoken := slices.DeleteFunc(slices.Clone(configured), unspoken); len(spoken) > 0 {
		return spoken
	}
	return slices.DeleteFunc(slices.Clone(o.ALPN), unspoken)
}

var errPlainHTTP = errors.New("looptls: the client sent plain HTTP to an HTTPS port")

var errPlainText = errors.New("looptls: the peer sent plain text where TLS was to begin; it may have been injected on the way")

// isNotTLS reports whether a handshake failed at its first bytes.
func isNotTLS(err error) bool {
	bad, ok := errors.AsType[tls.RecordHeaderError](err)
	return ok && bad.Conn != nil
}

const plainHTTPReply = "HTTP/1.1 400 Bad Request\r\n" +
	"Content-Type: text/plain; charset=utf-8\r\nContent-Length: 64\r\nConnection: close\r\n\r\n" +
	"This port serves HTTPS, and the request was sent as plain HTTP.\n"

// isPlainHTTP reports whether a handshake failed because a request line came in
// its place. That begins with a method in capitals, and TLS never does.
func isPlainHTTP(err error) bool {
	bad, ok := errors.AsType[tls.RecordHeaderError](err)
	first := ok && bad.Conn != nil
	return first && strings.Trim(string(bad.RecordHeader[:3]), "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") == ""
}
