package looptls

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"testing"
)

func TestAMismatchShowsTheSpecsServerName(t *testing.T) {
	o := Options{ServerName: "hidden.test", ServerNameText: "${NAME}"}
	cert := &x509.Certificate{DNSNames: []string{"other.test"}}
	err := o.redact(&tls.CertificateVerificationError{Err: cert.VerifyHostname(o.ServerName)})
	if e, ok := errors.AsType[x509.HostnameError](err); !ok || e.Host != "${NAME}" || strings.Contains(err.Error(), "hidden") {
		t.Errorf("got %v", err)
	}
}
