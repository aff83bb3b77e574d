package spec

import (
	"net/netip"
	"time"

	"github.com/loopgen/loopgen/internal/scalar"
)

// ProxyProtocol makes a listener take its clients' addresses from the PROXY
// header of a load balancer.
type ProxyProtocol struct {
	Vars
	Trusted []netip.Prefix // without those that variables give
	Unix    bool           // the peers of a Unix socket are trusted
	Timeout time.Duration
}

var proxySection = newSection("a listener's proxy_protocol", []key[ProxyProtocol]{{
	name: "trusted", required: true,
	doc: "The proxies: addresses, ranges such as `10.0.0.0/8`, and `unix` for the peers of a Unix socket. They must send the header, and any other peer is refused.",
	value: bindFunc(trustedForm(), func(p *ProxyProtocol, peers []netip.Prefix) {
		for _, peer := range peers {
			if peer.IsValid() {
				p.Trusted = append(p.Trusted, peer)
			} else {
				p.Unix = true
			}
		}
	}),
}, {
	name: "timeout", def: "5s",
	doc:   "The longest from the accept to the end of the header.",
	value: bind(timeout, func(p *ProxyProtocol) *time.Duration { return &p.Timeout }),
}})

// proxyForm has no default and no short form, because whom to trust has to be said.
func proxyForm() form[block[ProxyProtocol]] {
	full := proxySection.form()
	s := shape{kind: "section", schema: full.schema, section: full.section, seesNull: true}
	return form[block[ProxyProtocol]]{s, func(r *reader, key string, v Value) (block[ProxyProtocol], bool) {
		if v.Kind != Mapping {
			r.mismatch(key, v, "a mapping").Hintf("say whom to trust, as in %s: {trusted: [10.0.0.0/8]}, or remove it", key)
			return block[ProxyProtocol]{}, false
		}
		return full.read(r, key, v)
	}}
}

// trustedForm takes a single peer as a list of one.
func trustedForm() form[[]netip.Prefix] {
	list := listOf(varying(shape{schema: typed("string")}, scalar.Peer, parser(GoPrefix, "Range"), "192.0.2.0/24")).like("[10.0.0.0/8]")
	list.schema.Type = append(list.schema.Type, "string")
	return form[[]netip.Prefix]{list.shape, func(r *reader, key string, v Value) ([]netip.Prefix, bool) {
		if v.Kind == Scalar {
			v = Value{Kind: List, Pos: v.Pos, Items: []Value{v}}
		}
		peers, ok := list.read(r, key, v)
		if !ok || len(peers) != len(v.Items) {
			return nil, false
		}
		var fixed []netip.Prefix
		for i, item := range v.Items {
			if item.Variable == nil {
				fixed = append(fixed, peers[i])
			} else if !peers[i].IsValid() {
				r.Errorf(item.Pos, "%s: a variable gives an IP address or a range", key).Hintf("list unix as an item of its own")
			}
		}
		return fixed, true
	}}
}

// proxyProtocol refuses a list that no peer of the listener could be on.
func (r *reader) proxyProtocol(b block[ProxyProtocol], a address) *ProxyProtocol {
	if !b.set("trusted") {
		return nil
	}
	hasIP := b.val.Trusted != nil || b.vars.Items("trusted") != nil
	if !hasIP {
		a.exclude(tcp)
	}
	if !b.val.Unix {
		a.exclude(unix)
	}
	switch at := b.keys["trusted"].value; {
	case a.network == unix && !b.val.Unix:
		r.Errorf(at, "trusted lacks unix, so this Unix socket would refuse every connection").Hintf("add unix to the list")
	case family(a.network) == tcp && !a.none() && !hasIP:
		r.Errorf(at, "trusted has no IP address, so this listener would refuse every connection").Hintf("add the proxies' range, such as 10.0.0.0/8")
	}
	return &b.val
}
