package vars

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestNoErrorInTheChainHasTheAddress(t *testing.T) {
	r := NewReader(func(string) (string, bool) { return "zq:1", true })
	address := Read(r, "address", "${A}", Address("tcp"))
	r.Hide("address", "${A}", address)
	for _, failure := range []error{
		&net.OpError{Op: "listen", Err: &net.DNSError{Err: "no such host", Name: "zq"}},
		&net.OpError{Op: "listen", Err: &net.AddrError{Err: "no suitable address found", Addr: "zq"}},
		&net.OpError{Op: "listen", Addr: &net.UnixAddr{Name: "zq"}, Err: os.NewSyscallError("bind", syscall.ENOENT)},
		&fs.PathError{Op: "chmod", Path: "zq", Err: syscall.ENOENT},
	} {
		shown, err := r.Redact()(address, failure)
		if shown != "${A}" || errors.Is(err, fs.ErrNotExist) != errors.Is(failure, fs.ErrNotExist) {
			t.Errorf("%v: got %s and %v", failure, shown, err)
		}
		for ; err != nil; err = errors.Unwrap(err) {
			if strings.Contains(err.Error(), "zq") {
				t.Errorf("the address is in %v", err)
			}
		}
	}
}
