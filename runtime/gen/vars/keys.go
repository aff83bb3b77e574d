package vars

import (
	"net/netip"
	"runtime"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/scalar"
)

// The parsers of keys that generated code takes as the generator does.
var (
	Integer   = scalar.Integer
	Size      = scalar.Size
	Memory    = scalar.Memory
	Delay     = scalar.Delay
	Timeout   = scalar.Timeout
	Seconds   = scalar.Seconds
	KeepAlive = scalar.KeepAlive
	File      = scalar.File
	Host      = scalar.Host
	Mode      = scalar.Mode
)

// Threads reads a group's threads as a number of loops.
func Threads(text string) (int, error) {
	t, err := scalar.ReadThreads(text)
	if t.Fixed > 0 {
		return t.Fixed, err
	}
	n := max(t.PerCPU, 1) * runtime.GOMAXPROCS(0)
	if t.PerCPU > 1 && n > scalar.MaxThreads {
		err = rule("the value comes to more loops on this machine than a group may have")
	}
	return n, err
}

// BossThreads is like Threads for the group boss, where 0 would mean no boss.
func BossThreads(text string) (int, error) {
	if t, err := scalar.ReadThreads(text); err == nil && t == (scalar.Threads{}) {
		return 0, rule("the generated code has a boss, so it needs at least 1 thread")
	}
	return Threads(text)
}

// Address returns a parser of a listener's addresses, which are of the given families.
func Address(families ...string) func(string) (string, error) {
	plain := "tcp"
	if slices.Contains(families, "udp") {
		plain = "udp"
	}
	return func(text string) (string, error) {
		a, err := scalar.ReadAddress(text, plain)
		family := scalar.Family(a.Network)
		unbound := a.None() && family == plain
		if err == nil && !unbound && !slices.Contains(families, family) {
			err = rule("the listener's code and keys need a " + strings.Join(families, " or ") + " address")
		}
		return a.Network + "://" + a.Text, err
	}
}

// SocketFile reads the address of a listener that has a mode.
func SocketFile(text string) (string, error) {
	address, err := Address("unix")(text)
	if err == nil && strings.HasPrefix(address, "unix://@") {
		err = rule("an abstract socket has no file to give the mode to")
	}
	return address, err
}

// AdminAddress reads that of the admin endpoints.
func AdminAddress(text string) (string, error) {
	a, err := scalar.ReadAddress(text, "tcp")
	if err != nil {
		return "", err
	}
	if scalar.Family(a.Network) != "tcp" || a.None() {
		return "", rule("the admin endpoints need a tcp address")
	}
	a, err = a.OnLoopback()
	return a.Network + "://" + a.Text, err
}

// Range reads a trusted proxy's IP address or range.
func Range(text string) (netip.Prefix, error) {
	p, err := scalar.Peer(text)
	if scalar.Wanted(err) != "" || err == nil && !p.IsValid() {
		err = rule("expected an IP address, or a range such as 10.0.0.0/8")
	}
	return p, err
}

// PowerOfTwo reports whether n is one.
func PowerOfTwo(n int) bool { return n&(n-1) == 0 }
