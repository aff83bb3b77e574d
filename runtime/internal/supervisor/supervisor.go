// Package supervisor is the seam between a server and the service manager that
// started its process. Only a generated Main has one: the environment is the
// process's, and no embedded server may speak for that.
package supervisor

import "context"

// A Supervisor has sockets for a server, and wants to know its state.
type Supervisor interface {
	// Assign comes first. It adds to the listeners' FDs, and its error keeps the
	// server from starting.
	Assign([]*Listener) error
	// Ready says that every listener is serving, on descriptors of its own.
	Ready()
	// Stopping says that a stop has been asked for.
	Stopping()
}

// A Listener is one of a server's, before it is bound.
type Listener struct {
	Name    string
	UDP     bool
	Network string // empty if its address is a descriptor
	Address string // without a scheme
	FDs     []int  // the sockets that it is to serve, instead of binding one
}

type key struct{}

// With returns a context that makes a server run under s.
func With(ctx context.Context, s Supervisor) context.Context {
	return context.WithValue(ctx, key{}, s)
}

// Of returns the supervisor that ctx asks for, or None.
func Of(ctx context.Context) Supervisor {
	if s, ok := ctx.Value(key{}).(Supervisor); ok {
		return s
	}
	return None{}
}

// None is the Supervisor of a server that has none.
type None struct{}

// Assign has no sockets to give.
func (None) Assign([]*Listener) error { return nil }

// Ready tells nobody.
func (None) Ready() {}

// Stopping tells nobody.
func (None) Stopping() {}
