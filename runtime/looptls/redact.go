package looptls

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
)

// A file is a path, and what errors call it: the spec's text, if that has a variable.
type file struct{ path, shown string }

func (f file) read() ([]byte, error) {
	content, err := os.ReadFile(f.path)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		e.Path = f.shown
	}
	return content, err
}

// redact takes a server_name that came from a variable out of a handshake's error.
func (o *Options) redact(err error) error {
	failure, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok || o.ServerNameText == "" {
		return err
	}
	mismatch, ok := errors.AsType[x509.HostnameError](failure.Err)
	if !ok || mismatch.Host != o.ServerName {
		return err
	}
	mismatch.Host = o.ServerNameText
	return &tls.CertificateVerificationError{UnverifiedCertificates: failure.UnverifiedCertificates, Err: mismatch}
}
