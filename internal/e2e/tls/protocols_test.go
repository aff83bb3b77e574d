package tls_test

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/tls/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// negotiated returns what a client that asks for some protocols is given.
func negotiated(t *testing.T, addr net.Addr, asked ...string) string {
	t.Helper()
	config := trusting(0)
	config.NextProtos = asked
	p := dial(t, addr, config)
	testkit.Must(t, p.tls.Handshake())
	return p.tls.ConnectionState().NegotiatedProtocol
}

func TestOnlyWhatTheCodecSpeaksIsOffered(t *testing.T) {
	autocert := &tls.Config{GetCertificate: certificateAfter(func() {}), NextProtos: []string{"h2", "http/1.1", "acme-tls/1"}}
	for name, config := range map[string]*tls.Config{
		"directly":                   autocert,
		"through GetConfigForClient": {GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return autocert, nil }},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Hooks{}, func(c *fixture.Config) { c.WebTLS, c.LinesTLS, c.StrictTLS = config, config, config })
			equal(t, "for a browser", negotiated(t, s.WebAddr(), "h2", "http/1.1"), "http/1.1")
			equal(t, "for a browser, where no HTTP is spoken", negotiated(t, s.LinesAddr(), "h2", "http/1.1"), "")
			equal(t, "for the spec's protocol", negotiated(t, s.StrictAddr(), "h2", "one"), "one")
			for _, addr := range []net.Addr{s.WebAddr(), s.LinesAddr(), s.StrictAddr()} {
				equal(t, "for a challenge", negotiated(t, addr, "acme-tls/1"), "acme-tls/1")
			}
			equal(t, "the user's list", strings.Join(autocert.NextProtos, " "), "h2 http/1.1 acme-tls/1")
		})
	}
}

func TestProtocolsOfAConfig(t *testing.T) {
	s := start(t, Hooks{}, func(c *fixture.Config) {
		c.FilesTLS = &tls.Config{NextProtos: []string{"h2"}}
		c.WebTLS = &tls.Config{NextProtos: []string{"acme-tls/1"}}
	})
	equal(t, "for a handler of the user's own", negotiated(t, s.FilesAddr(), "h2", "http/1.1"), "h2")
	equal(t, "with only ACME listed", negotiated(t, s.WebAddr(), "h2", "http/1.1"), "")
}

func TestGetConfigForClientKeepsWhatTheSpecRequires(t *testing.T) {
	s := start(t, Hooks{}, func(c *fixture.Config) {
		c.MutualTLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return givenTLS, nil }}
		c.StrictTLS = c.MutualTLS
		c.GivenTLS = c.MutualTLS.Clone()
		c.GivenTLS.ClientAuth, c.GivenTLS.ClientCAs = tls.RequireAndVerifyClientCert, authority.Pool
	})
	says(t, dial(t, s.GivenAddr(), trusting(0)).refusal(), "certificate required")
	says(t, dial(t, s.MutualAddr(), trusting(0)).refusal(), "certificate required")
	says(t, dial(t, s.StrictAddr(), trusting(tls.VersionTLS12)).refusal(), "protocol version not supported")
	known := trusting(0)
	known.Certificates, known.ClientSessionCache = clientPair.Certificates(), tls.NewLRUClientSessionCache(1)
	for _, resumed := range []bool{false, true} {
		p := dial(t, s.MutualAddr(), known)
		equal(t, "the certificate", p.serverName(), "from the Config")
		equal(t, "resumed", p.tls.ConnectionState().DidResume, resumed)
	}
}

func TestPlainHTTPIsToldSo(t *testing.T) {
	s := start(t, Hooks{})
	for _, request := range []string{
		"GET / HTTP/1.1\r\nHost: a\r\n\r\n",
		"DELETE / HTTP/1.0\r\n\r\n",
		"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4000000\r\n\r\n" + noise(4_000_000),
	} {
		c := testkit.Dial(t, s.WebAddr())
		c.Send(request)
		rest := bufio.NewReader(strings.NewReader(c.Rest()))
		response, err := http.ReadResponse(rest, nil)
		testkit.Must(t, err)
		body, err := io.ReadAll(response.Body)
		testkit.Must(t, err)
		equal(t, "the status", response.StatusCode, http.StatusBadRequest)
		equal(t, "the body", string(body), "This port serves HTTPS, and the request was sent as plain HTTP.\n")
		equal(t, "what follows", rest.Buffered(), 0)
	}
	s.log.Await(t, "plain HTTP to an HTTPS port")

	for addr, input := range map[net.Addr]string{s.WebAddr(): "hello there\r\n", s.LinesAddr(): "GET / HTTP/1.1\r\n\r\n"} {
		c := testkit.Dial(t, addr)
		c.Send(input)
		equal(t, "the reply to "+input, c.Rest(), "")
	}
}
