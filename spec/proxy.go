package spec

import (
	"fmt"
	"net/netip"
	"time"
)

// ProxyProtocol makes a listener take its clients' addresses from the PROXY
// header of a load balancer.
type ProxyProtocol struct {
	Trusted []netip.Prefix
	Unix    bool // the peers of a Unix socket are trusted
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
	list := listOf(scalar(shape{schema: typed("string")}, Value.peer)).like("[10.0.0.0/8]")
	list.schema.Type = append(list.schema.Type, "string")
	return form[[]netip.Prefix]{list.shape, func(r *reader, key string, v Value) ([]netip.Prefix, bool) {
		if v.Kind == Scalar {
			v = Value{Kind: List, Pos: v.Pos, Items: []Value{v}}
		}
		peers, ok := list.read(r, key, v)
		return peers, ok && len(peers) == len(v.Items)
	}}
}

// peer reads a range, an address as a range of one, or unix as the zero value.
func (v Value) peer() (netip.Prefix, error) {
	const want = "an IP address, a range such as 10.0.0.0/8, or unix"
	text, err := v.line(want)
	if err != nil || Fold(text.Value) == unix {
		return netip.Prefix{}, err
	}
	p, err := netip.ParsePrefix(text.Value)
	if ip, notIP := netip.ParseAddr(text.Value); notIP == nil && ip.Zone() == "" {
		p, err = netip.PrefixFrom(ip, ip.BitLen()), nil
	}
	switch {
	case err != nil:
		return p, v.expected(want)
	case p != p.Masked():
		return p, fmt.Errorf("%s could be one address or a range; write %v or %v", quote(text.Value), p.Addr(), p.Masked())
	case p.Addr().Is4In6():
		return netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-96), nil
	}
	return p, nil
}

// proxyProtocol refuses a list that no peer of the listener could be on.
func (r *reader) proxyProtocol(b block[ProxyProtocol], a address) *ProxyProtocol {
	if !b.set("trusted") {
		return nil
	}
	switch at := b.keys["trusted"].value; {
	case a.network == unix && !b.val.Unix:
		r.Errorf(at, "trusted lacks unix, so this Unix socket would refuse every connection").Hintf("add unix to the list")
	case family(a.network) == tcp && !a.none() && b.val.Trusted == nil:
		r.Errorf(at, "trusted has no IP address, so this listener would refuse every connection").Hintf("add the proxies' range, such as 10.0.0.0/8")
	}
	return &b.val
}
