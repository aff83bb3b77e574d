package spec

import (
	"go/token"
	"slices"
)

var (
	listenerUpgradeSection = newSection("an upgrade", upgradeKeys("listener", listenerTLSSection))
	clientUpgradeSection   = newSection("a client's upgrade", upgradeKeys("client", clientTLSSection))
)

func upgradeKeys(owner string, tls *section[TLS]) []key[Upgrade] {
	return []key[Upgrade]{{
		name: "name", required: true,
		doc:   "Unique among the " + owner + "'s upgrades.",
		value: bind(nameForm, func(u *Upgrade) *Text { return &u.Name }),
	}, {
		name:  "tls",
		doc:   "Begins TLS at the switch, as STARTTLS does. It has the keys of a " + owner + "'s `tls`.",
		value: bind(tlsForm(tls), func(u *Upgrade) **TLS { return &u.TLS }),
	}, {
		name:  "replies",
		doc:   "How the requests after the switch are answered.",
		value: bind(repliesForm, func(u *Upgrade) *Replies { return &u.Replies }),
	}, {
		name: "handlers", required: true,
		doc:   "The pipeline after the switch, from the codec to the last handler.",
		value: bind(pipelineForm(), func(u *Upgrade) *[]Handler { return &u.Handlers }),
	}}
}

// upgrades checks those of a listener or a client against each other, and against its own tls.
func (r *reader) upgrades(blocks []block[Upgrade], owner string, tls *TLS, keys mentions) (upgrades []Upgrade) {
	taken := map[string]token.Position{}
	for _, b := range blocks {
		u := b.val
		if first, ok := taken[u.Name.Value]; !ok {
			taken[u.Name.Value] = u.Name.Pos
		} else if u.Name.Value != "" {
			r.repeated(u.Name.Pos, first, "the name "+quote(u.Name.Value)).Hintf("give each upgrade a name of its own")
		}
		if u.TLS != nil && tls != nil {
			r.Errorf(b.place("tls"), "the upgrade cannot begin TLS, since the %s's connections have it from the start", owner).
				Notef(keys.place("tls"), "the %s's tls is here", owner).
				Hintf("remove one of them; a connection keeps its TLS when it switches")
		}
		upgrades = append(upgrades, u)
	}
	return upgrades
}

// HasTLS reports whether any listener, client or upgrade has tls.
func (s *Spec) HasTLS() bool {
	for _, l := range s.Listeners {
		if l.TLS != nil {
			return true
		}
	}
	for _, c := range s.Clients {
		if c.TLS != nil {
			return true
		}
	}
	return slices.ContainsFunc(s.Upgrades(), func(u Upgrade) bool { return u.TLS != nil })
}

// Upgrades returns those of every listener and client.
func (s *Spec) Upgrades() (all []Upgrade) {
	for _, l := range s.Listeners {
		all = append(all, l.Upgrades...)
	}
	for _, c := range s.Clients {
		all = append(all, c.Upgrades...)
	}
	return all
}
