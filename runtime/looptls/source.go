package looptls

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// recheckAfter is how long handshakes trust the last look at the files.
const recheckAfter = time.Second

// A source keeps a tls.Config up to date with its files. Only a handshake makes
// it look at them, so it costs nothing while there is none.
type source struct {
	base          *tls.Config // all that does not come from the files
	cert, key, ca file        // empty if the base has its own
	options       *Options
	client        bool
	log           *slog.Logger

	mu      sync.Mutex
	config  *tls.Config
	content [][]byte // that config was made of; times and sizes can miss a change
	checked time.Time
	problem string // the last that was logged
}

func newSource(o Options, client bool, log *slog.Logger) (*source, error) {
	c := cmp.Or(o.Config, new(tls.Config)).Clone()
	c.ServerName, c.MinVersion = cmp.Or(c.ServerName, o.ServerName), cmp.Or(c.MinVersion, o.MinVersion)
	c.Renegotiation = tls.RenegotiateNever // it would be a handshake on the loop
	if len(c.NextProtos) == 0 {
		c.NextProtos = o.ALPN
	}
	hasCert, hasCA := len(c.Certificates) > 0 || c.GetCertificate != nil, c.ClientCAs != nil
	if client {
		hasCert, hasCA = len(c.Certificates) > 0 || c.GetClientCertificate != nil, c.RootCAs != nil
	} else if !hasCert && o.Cert == "" && c.GetConfigForClient == nil {
		return nil, fmt.Errorf("there is no certificate: set cert and key under tls: in the spec, or Config.%s to a tls.Config that has one", o.Field)
	}
	if c.ClientAuth == tls.NoClientCert && o.ClientAuth != tls.NoClientCert {
		if c.ClientAuth = o.ClientAuth; !hasCA && o.CA == "" { // crypto/tls would trust every public CA
			return nil, fmt.Errorf("client_auth has no CA to verify clients with: set client_ca in the spec, or ClientCAs in Config.%s", o.Field)
		}
	}
	s := &source{base: c, options: &o, client: client, log: log}
	if !hasCert {
		s.cert, s.key = file{o.Cert, cmp.Or(o.CertText, o.Cert)}, file{o.Key, cmp.Or(o.KeyText, o.Key)}
	}
	if !hasCA {
		s.ca = file{o.CA, cmp.Or(o.CAText, o.CA)}
	}
	_, err := s.load()
	return s, err
}

// current returns the configuration for a handshake.
func (s *source) current() *tls.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.checked) < recheckAfter {
		return s.config
	}
	changed, err := s.load()
	switch {
	case err == nil:
		if s.problem = ""; changed {
			s.log.Info("reloaded the TLS files")
		}
	case err.Error() != s.problem:
		s.problem = err.Error()
		s.log.Warn("cannot reload the TLS files; keeping the old ones", "error", s.problem)
	}
	return s.config
}

// load replaces the configuration if the files have changed, and are all sound.
func (s *source) load() (changed bool, err error) {
	s.checked = time.Now()
	cert, certErr := readPEM(s.cert)
	key, keyErr := readPEM(s.key)
	ca, caErr := readPEM(s.ca)
	content := [][]byte{cert, key, ca}
	if err := errors.Join(certErr, keyErr, caErr); err != nil || slices.EqualFunc(content, s.content, bytes.Equal) {
		return false, err
	}
	config := s.base.Clone()
	if s.cert.path != "" {
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return false, fmt.Errorf("%s and %s: %w", s.cert.shown, s.key.shown, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if s.ca.path != "" {
		pool := x509.NewCertPool()
		switch {
		case !pool.AppendCertsFromPEM(ca):
			return false, fmt.Errorf("%s holds no certificate", s.ca.shown)
		case s.client:
			config.RootCAs = pool
		default:
			config.ClientCAs = pool
		}
	}
	if !s.client {
		config = s.options.front(config)
	}
	s.config, s.content = config, content
	return true, nil
}

// readPEM refuses a file with a broken block. The parsers would skip that, and
// take half of a chain that is still being written for the whole.
func readPEM(f file) ([]byte, error) {
	if f.path == "" {
		return nil, nil
	}
	content, err := f.read()
	if err != nil {
		return nil, err
	}
	content = bytes.TrimPrefix(content, []byte("\uFEFF")) // which would hide the first block
	blocks := 0
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		blocks++
	}
	switch {
	case blocks < bytes.Count(content, []byte("-----BEGIN ")):
		return nil, fmt.Errorf("%s has a PEM block that is damaged or cut short", f.shown)
	case blocks == 0:
		return nil, fmt.Errorf("%s is empty, or not in PEM format", f.shown)
	}
	return content, nil
}
