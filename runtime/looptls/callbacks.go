package looptls

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"io"
	"slices"
	"time"
)

// The user's code in a tls.Config may block, so a handshake gives up its turn
// while that runs.

// stepAside gives up the turn until resume.
func (h *handshake) stepAside() (resume func()) {
	h.blockedAt.Store(new(time.Now()))
	turns.give()
	return func() {
		h.blockedAt.Store(nil)
		turns.take(begun)
	}
}

// needsOwnCopy reports whether c has callbacks whose arguments do not say which
// handshake they are for.
func needsOwnCopy(c *tls.Config) bool {
	return c.GetClientCertificate != nil || c.WrapSession != nil || c.UnwrapSession != nil ||
		c.VerifyConnection != nil || c.VerifyPeerCertificate != nil || c.EncryptedClientHelloRejectionVerify != nil ||
		c.ClientSessionCache != nil || slices.ContainsFunc(c.Certificates, hasOwnSigner)
}

// wrapCallbacks changes c, which must be h's own copy.
func (h *handshake) wrapCallbacks(c *tls.Config) {
	c.GetCertificate = wrapCertificateGetter(h, c.GetCertificate)
	c.GetClientCertificate = wrapCertificateGetter(h, c.GetClientCertificate)
	c.GetEncryptedClientHelloKeys = wrapGetter(h, c.GetEncryptedClientHelloKeys)
	c.WrapSession = wrapSessionCoder(h, c.WrapSession)
	c.UnwrapSession = wrapSessionCoder(h, c.UnwrapSession)
	c.VerifyConnection = wrapVerifier(h, c.VerifyConnection)
	c.EncryptedClientHelloRejectionVerify = wrapVerifier(h, c.EncryptedClientHelloRejectionVerify)
	if verify := c.VerifyPeerCertificate; verify != nil {
		c.VerifyPeerCertificate = func(raw [][]byte, chains [][]*x509.Certificate) error {
			defer h.stepAside()()
			return verify(raw, chains)
		}
	}
	if c.ClientSessionCache != nil {
		c.ClientSessionCache = sessionCache{c.ClientSessionCache, h}
	}
	if slices.ContainsFunc(c.Certificates, hasOwnSigner) {
		c.Certificates = slices.Clone(c.Certificates)
		for i := range c.Certificates {
			c.Certificates[i] = *h.wrapKey(&c.Certificates[i])
		}
	}
}

func wrapGetter[A, R any](h *handshake, f func(A) (R, error)) func(A) (R, error) {
	if f == nil {
		return nil
	}
	return func(a A) (R, error) {
		defer h.stepAside()()
		return f(a)
	}
}

func wrapCertificateGetter[A any](h *handshake, f func(A) (*tls.Certificate, error)) func(A) (*tls.Certificate, error) {
	if f == nil {
		return nil
	}
	return func(a A) (*tls.Certificate, error) {
		defer h.stepAside()()
		cert, err := f(a)
		return h.wrapKey(cert), err
	}
}

func wrapSessionCoder[A, B, R any](h *handshake, f func(A, B) (R, error)) func(A, B) (R, error) {
	if f == nil {
		return nil
	}
	return func(a A, b B) (R, error) {
		defer h.stepAside()()
		return f(a, b)
	}
}

func wrapVerifier(h *handshake, f func(tls.ConnectionState) error) func(tls.ConnectionState) error {
	if f == nil {
		return nil
	}
	return func(state tls.ConnectionState) error {
		defer h.stepAside()()
		return f(state)
	}
}

type sessionCache struct {
	cache tls.ClientSessionCache
	h     *handshake
}

func (c sessionCache) Get(key string) (*tls.ClientSessionState, bool) {
	defer c.h.stepAside()()
	return c.cache.Get(key)
}

func (c sessionCache) Put(key string, state *tls.ClientSessionState) {
	if !c.h.over { // a TLS 1.3 ticket comes later, on the loop
		defer c.h.stepAside()()
	}
	c.cache.Put(key, state)
}

// hasOwnSigner reports whether the key is the user's code, which may ask a
// device or a service to sign.
func hasOwnSigner(cert tls.Certificate) bool {
	switch cert.PrivateKey.(type) {
	case *rsa.PrivateKey, *ecdsa.PrivateKey, ed25519.PrivateKey:
		return false
	}
	_, ok := cert.PrivateKey.(crypto.Signer)
	return ok
}

func (h *handshake) wrapKey(cert *tls.Certificate) *tls.Certificate {
	if cert == nil || !hasOwnSigner(*cert) {
		return cert
	}
	wrapped, key := *cert, signer{cert.PrivateKey.(crypto.Signer), h}
	wrapped.PrivateKey = key
	if d, ok := cert.PrivateKey.(crypto.Decrypter); ok {
		wrapped.PrivateKey = decrypter{key, d}
	}
	return &wrapped
}

type signer struct {
	key crypto.Signer
	h   *handshake
}

func (s signer) Public() crypto.PublicKey { return s.key.Public() }

func (s signer) Sign(rand io.Reader, digest []byte, opts crypto.SignerOpts) ([]byte, error) {
	defer s.h.stepAside()()
	return s.key.Sign(rand, digest, opts)
}

func (s signer) SignMessage(rand io.Reader, message []byte, opts crypto.SignerOpts) ([]byte, error) {
	defer s.h.stepAside()()
	return crypto.SignMessage(s.key, rand, message, opts)
}

type decrypter struct {
	signer
	key crypto.Decrypter
}

func (d decrypter) Decrypt(rand io.Reader, message []byte, opts crypto.DecrypterOpts) ([]byte, error) {
	defer d.h.stepAside()()
	return d.key.Decrypt(rand, message, opts)
}
