// Package testcert makes certificates for tests and benchmarks. It panics on an
// error, which only a bug here can cause.
package testcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// An Authority signs certificates.
type Authority struct {
	PEM  []byte
	Pool *x509.CertPool

	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// NewAuthority returns one that nothing trusts yet.
func NewAuthority() *Authority {
	root := template("authority " + rand.Text())
	root.IsCA, root.BasicConstraintsValid, root.KeyUsage = true, true, x509.KeyUsageCertSign
	key := newKey()
	der := must(x509.CreateCertificate(rand.Reader, root, root, key.Public(), key))
	a := &Authority{encode("CERTIFICATE", der), x509.NewCertPool(), must(x509.ParseCertificate(der)), key}
	a.Pool.AddCert(a.cert)
	return a
}

// A Pair is a certificate and its key, in PEM.
type Pair struct{ Cert, Key []byte }

// Issue signs a certificate with that common name, for a client or for a server
// at localhost and 127.0.0.1.
func (a *Authority) Issue(name string) Pair {
	leaf, key := template(name), newKey()
	leaf.DNSNames, leaf.IPAddresses = []string{"localhost"}, []net.IP{net.IPv4(127, 0, 0, 1)}
	leaf.KeyUsage = x509.KeyUsageDigitalSignature
	leaf.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	return Pair{
		encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, leaf, a.cert, key.Public(), a.key))),
		encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))),
	}
}

// Certificates returns the pair as a tls.Config takes it.
func (p Pair) Certificates() []tls.Certificate {
	return []tls.Certificate{must(tls.X509KeyPair(p.Cert, p.Key))}
}

// template is valid on the clock of testing/synctest too, which starts in 2000.
func template(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:  time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC),
	}
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
