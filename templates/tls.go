package templates

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// tlsField adds to Config the field that overrides t, if there is a t.
func (f *file) tlsField(g *jen.Group, t *spec.TLS, field, owner string) {
	if t != nil {
		g.Add(gofile.Comments(fmt.Sprintf("%s secures %s. The spec's tls fills in what it leaves unset.", field, owner))).
			Id(field).Op("*").Add(f.qual("crypto/tls", "Config"))
	}
}

// setTLS leaves the element out, and the imports with it, if there is no t. The
// side is Listener or Client.
func (f *file) setTLS(side string, t *spec.TLS, field string) jen.Code {
	if t == nil {
		return jen.Null()
	}
	k := f.keys(t.Vars)
	ca := "ca"
	if side != "Client" {
		ca = "client_ca"
	}
	codec, offered := f.securedCodec(field), t.ALPN
	if len(offered) == 0 && codec.Multiplexes { // which no client would use unless it was offered
		offered = codec.ALPN
	}
	auth := map[spec.ClientAuth]string{spec.ClientAuthRequire: "RequireAndVerifyClientCert", spec.ClientAuthOptional: "VerifyClientCertIfGiven"}
	return set("TLS", f.qual(gotype.TLS, side).Call(f.qual(gotype.TLS, "Options").Add(lines(
		set("Config", f.v("config").Dot(field)),
		set("Field", jen.Lit(field)),
		k.text("Cert", "cert", t.Cert),
		k.text("Key", "key", t.Key),
		k.text("CA", ca, t.CA),
		setIf(t.ClientAuth != "", "ClientAuth", f.qual("crypto/tls", auth[t.ClientAuth])),
		k.text("ServerName", "server_name", t.ServerName),
		setProtocols("ALPN", offered),
		setProtocols("Speaks", codec.ALPN),
		set("MinVersion", f.qual("crypto/tls", "VersionTLS"+strings.ReplaceAll(t.MinVersion, ".", ""))),
		k.duration("HandshakeTimeout", "handshake_timeout", t.HandshakeTimeout),
		k.count("MaxHandshakes", "max_handshakes", t.MaxHandshakes),
		k.source("CertText", "cert"),
		k.source("KeyText", "key"),
		k.source("CAText", ca),
		k.source("ServerNameText", "server_name"),
	))))
}

// securedCodec returns the traits of a listener's codec behind a TLS field.
func (f *file) securedCodec(field string) builtin.Traits {
	for _, l := range f.plan.Listeners {
		if l.TLSField == field {
			return l.Pipeline.Traits
		}
		for _, u := range l.Switchable {
			if u.TLSField == field {
				return u.Pipeline.Traits
			}
		}
	}
	return builtin.Traits{}
}

func setProtocols(field string, protocols []string) jen.Code {
	return setIf(len(protocols) > 0, field, jen.Index().String().ValuesFunc(func(g *jen.Group) {
		for _, protocol := range protocols {
			g.Lit(protocol)
		}
	}))
}
