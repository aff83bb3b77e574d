package vars

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"
)

// Hide has Redact show text, which is the spec's, in place of a key's address.
func (r *Reader) Hide(key, text, address string) {
	given := slices.ContainsFunc(r.sound[key], func(name string) bool { return r.values[name] != "" })
	if given { // the defaults are in the spec for all to read
		r.hidden[address] = text
	}
}

// Redact returns a function that says how to report a failure to bind an address. For
// a hidden one, no error in the chain that it returns has any part of the address.
func (r *Reader) Redact() func(address string, err error) (string, error) {
	hidden := r.hidden
	return func(address string, err error) (string, error) {
		if text, ok := hidden[address]; ok {
			return text, cause(err, text)
		}
		return address, err
	}
}

// cause rebuilds err from its parts, without those that hold a host, a port or a path.
// A search of its text would miss a value that the system has spelt in another way.
func cause(err error, text string) error {
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		lookup := *e
		lookup.Name = text
		return &lookup
	}
	if e, ok := errors.AsType[*net.AddrError](err); ok {
		return &net.AddrError{Err: e.Err}
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return os.NewSyscallError(e.Op, e.Err)
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return os.NewSyscallError(e.Op, e.Err)
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return e.Err
	}
	return err
}
