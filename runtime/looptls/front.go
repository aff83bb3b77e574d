package looptls

import (
	"cmp"
	"crypto/tls"
	"slices"
)

// front returns what a listener's handshakes begin with. It holds the keys of the
// session tickets, and serves most clients itself: a connection keeps its
// configuration for life, so it gets a copy only if it must.
func (o *Options) front(config *tls.Config) *tls.Config {
	front := config.Clone()
	front.NextProtos = o.offer(config.NextProtos, nil)
	front.GetCertificate = wrapByHello(config.GetCertificate, wrapCertificateGetter)
	front.GetEncryptedClientHelloKeys = wrapByHello(config.GetEncryptedClientHelloKeys, wrapGetter)
	front.GetConfigForClient = func(hello *tls.ClientHelloInfo) (own *tls.Config, err error) {
		h := handshakeOf(hello)
		if get := wrapGetter(h, config.GetConfigForClient); get != nil {
			own, err = get(hello)
		}
		if err != nil || own == nil && !needsOwnCopy(config) && !slices.Contains(hello.SupportedProtos, acme) {
			return nil, err
		}
		own = cmp.Or(own, config).Clone()
		fillIn(own, config)
		own.NextProtos = o.offer(own.NextProtos, hello.SupportedProtos)
		h.wrapCallbacks(own)
		return own, nil
	}
	return front
}

// fillIn completes what GetConfigForClient returned, so that a new certificate
// does not turn off what the spec or the Config requires.
func fillIn(own, config *tls.Config) {
	own.MinVersion = cmp.Or(own.MinVersion, config.MinVersion)
	own.ClientAuth = cmp.Or(own.ClientAuth, config.ClientAuth)
	own.ClientCAs = cmp.Or(own.ClientCAs, config.ClientCAs)
	if len(own.Certificates) == 0 && own.GetCertificate == nil {
		own.Certificates, own.GetCertificate = config.Certificates, config.GetCertificate
	}
}

func handshakeOf(hello *tls.ClientHelloInfo) *handshake { return hello.Conn.(*wire).handshake }

type helloCallback[R any] = func(*tls.ClientHelloInfo) (R, error)

// wrapByHello wraps a callback that all handshakes share.
func wrapByHello[R any](f helloCallback[R], wrap func(*handshake, helloCallback[R]) helloCallback[R]) helloCallback[R] {
	if f == nil {
		return nil
	}
	return func(hello *tls.ClientHelloInfo) (R, error) { return wrap(handshakeOf(hello), f)(hello) }
}
