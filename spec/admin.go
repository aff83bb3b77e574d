package spec

import (
	"slices"
	"time"

	"github.com/loopgen/loopgen/internal/scalar"
)

// Admin turns on a server's counters, its stall detector and its admin endpoints.
type Admin struct {
	Vars
	Address        Text // with its scheme and its host; empty for none
	Pprof          bool
	StallThreshold time.Duration // 0 is off
}

type adminDraft struct {
	Admin
	address address
}

var adminSection = newSection("admin", []key[adminDraft]{{
	name:  "address",
	doc:   "Where to serve the endpoints, over TCP. With no host, as in `9100` or `:9100`, it is on loopback. Without this key they are off, until `-admin` or the generated `Config` gives an address.",
	value: bind(then(addressForm.like("9100"), adminAddress), func(d *adminDraft) *address { return &d.address }),
}, {
	name: "pprof", def: "false",
	doc:   "Also serves Go's profiles, under `/debug/pprof/`.",
	value: bind(boolean, func(d *adminDraft) *bool { return &d.Pprof }),
}, {
	name: "stall_threshold", def: "1s",
	doc:   "How long one callback may hold its loop before that is logged and `/healthz` fails. 0 turns the detector off.",
	value: bind(duration, func(d *adminDraft) *time.Duration { return &d.StallThreshold }),
}})

// adminAddress puts an address with no host on loopback.
func adminAddress(r *reader, a address) (address, bool) {
	if a.none() {
		r.Errorf(a.text.Pos, "address: only a listener's can be none").Hintf("leave address out, and the endpoints are off until -admin gives one")
		return a, false
	}
	if family(a.network) != tcp {
		r.Errorf(a.text.Pos, "address: the admin endpoints are served over tcp, not %s", a.network).Hintf("give a port, such as 9100")
		return a, false
	}
	if a.variable != nil {
		a.variable.Parser = parser(GoString, "AdminAddress")
	}
	if a.variable.Unknown() {
		return a, true
	}
	local, err := scalar.Address{Network: a.network, Text: a.text.Value, Claims: a.claims}.OnLoopback()
	a.text.Value, a.claims = local.Text, local.Claims
	return a, err == nil
}

// adminForm is on even with no value, since the key can mean nothing else.
func adminForm() form[*adminDraft] {
	return switchable(adminSection, "write admin: {address: 9100}, or admin: {} to leave the address to -admin")
}

// admin checks the endpoints' address against the listeners'.
func (r *reader) admin(d *adminDraft, listeners []block[listenerDraft]) *Admin {
	if d == nil {
		return nil
	}
	a := d.address
	if a.text.Value != "" {
		d.Address = Text{a.network + "://" + a.text.Value, a.text.Pos}
	}
	for _, l := range listeners {
		if other := l.val.address; slices.ContainsFunc(a.claims, func(c string) bool { return slices.Contains(other.claims, c) }) {
			r.repeated(a.text.Pos, other.text.Pos, "the address "+quote(a.text.Value)).Hintf("give admin a port of its own")
		}
	}
	return &d.Admin
}
