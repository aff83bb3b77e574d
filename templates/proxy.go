package templates

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/plan"
)

// proxyField adds to Config the field that overrides whom l trusts, if it has
// proxy_protocol.
func (f *file) proxyField(g *jen.Group, l *plan.Listener) {
	if l.Proxy != nil {
		g.Add(gofile.Comments(fmt.Sprintf("%s are the IP peers that listener %s takes a PROXY header from. Nil means the spec's.", l.ProxyField, gofile.Plain(l.Name.Value)))).
			Id(l.ProxyField).Index().Add(f.qual("net/netip", "Prefix"))
	}
}

func (f *file) setProxy(l *plan.Listener) jen.Code {
	p := l.Proxy
	if p == nil {
		return jen.Null()
	}
	var trusted []jen.Code
	for _, prefix := range p.Trusted {
		trusted = append(trusted, f.qual("net/netip", "MustParsePrefix").Call(jen.Lit(prefix.String())))
	}
	for _, v := range p.Items("trusted") {
		if v != nil {
			trusted = append(trusted, f.variable(v))
		}
	}
	return set("Proxy", jen.Op("&").Add(f.part("proxy", "Protocol")).Add(lines(
		setIf(len(trusted) > 0, "Trusted", jen.Index().Add(f.qual("net/netip", "Prefix")).Add(lines(trusted...))),
		set("Override", f.v("config").Dot(l.ProxyField)),
		setIf(p.Unix, "Unix", jen.True()),
		f.keys(p.Vars).duration("Timeout", "timeout", p.Timeout),
		f.keys(l.Options.Vars).count("MaxConnections", "max_connections", l.Options.MaxConnections),
	)))
}
