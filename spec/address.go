package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/scalar"
)

// The families of networks.
const (
	tcp  = "tcp"
	udp  = "udp"
	unix = "unix"
)

func family(network string) string { return scalar.Family(network) }

// An address is where a listener binds.
type address struct {
	network  string
	text     Text     // without the scheme
	claims   []string // equal for two addresses that are the same socket
	variable *Variable
}

func (a address) none() bool { return scalar.Address{Network: a.network, Text: a.text.Value}.None() }

// Unbound reports whether the listener's address is none.
func (l Listener) Unbound() bool { return address{network: l.Network, text: l.Address}.none() }

// FullAddress returns the address with its scheme, which a plain none does without.
func (l Listener) FullAddress() string {
	if l.Unbound() && l.Network == tcp {
		return l.Address.Value
	}
	return l.Network + "://" + l.Address.Value
}

var addressForm = form[address]{
	shape{kind: "address", example: "tcp://127.0.0.1:9000", schema: anyOf(typed("string"), integerSchema(0, 65535)), varies: true},
	readAddress,
}

func readAddress(r *reader, key string, v Value) (address, bool) {
	network := tcp
	if scheme, _, ok := strings.Cut(strings.TrimSpace(v.Text), "://"); ok && !strings.Contains(scheme, "${") {
		network = scalar.Network(scheme)
		if network == "" {
			d := r.Errorf(v.Pos, "%s: unknown network %s", key, quote(scheme)).Suggest(scheme, scalar.Networks)
			if indexOfWord([]string{"http", "https", "ws", "wss", "redis", "tls"}, scheme) >= 0 {
				d.Hintf("write tcp://, and choose the protocol with handlers: and tls:")
			}
			return address{}, false
		}
	}
	if v.Variable != nil {
		families := []string{tcp, unix} // which the same code serves
		if family(network) == udp {
			families = []string{udp}
		}
		r.take(v.Variable, Parser{Type: GoString, Func: "Address", Words: families})
	}
	if v.Variable.Unknown() {
		_, rest, _ := strings.Cut(v.Text, "://")
		return address{network: network, text: Text{cmp.Or(rest, v.Text), v.Pos}, variable: v.Variable}, true
	}
	a, err := readAs(v, func(text string) (scalar.Address, error) { return scalar.ReadAddress(text, tcp) })
	return address{a.Network, Text{a.Text, v.Pos}, a.Claims, v.Variable}, r.accept(key, v, err)
}

// exclude keeps a variable from giving a an address of these families.
func (a address) exclude(families ...string) {
	if a.variable != nil {
		p := &a.variable.Parser
		p.Words = slices.DeleteFunc(p.Words, func(f string) bool { return slices.Contains(families, f) })
	}
}
