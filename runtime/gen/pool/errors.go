package pool

import (
	"errors"
	"fmt"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/calls"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Causes that the pool closes a connection with.
var (
	errHungUp  = errors.New("the upstream closed it")
	errUnasked = errors.New("the upstream sent a reply that no call had asked for")
	errOwing   = errors.New("the upstream has not answered calls that timed out")
)

var errSlowDial = errors.New("the dial took longer than its calls could wait")

// A callError says which call failed and why. It matches its kind, which is one of the
// errors that programs test for, without repeating that one's general words.
type callError struct {
	client, addr, what string
	kind, cause        error // either may be nil
}

func (e *callError) Error() string {
	text := fmt.Sprintf("client %s: %s: %s", e.client, executor.OneLine(e.addr), e.what)
	if e.cause == nil {
		return text
	}
	return fmt.Sprintf("%s: %v", text, e.cause)
}

func (e *callError) Is(target error) bool {
	if target == calls.ErrUnavailable {
		return errors.Is(e.kind, loop.ErrClosed) || errors.Is(e.kind, loop.ErrShutdown)
	}
	return target == e.kind || target == calls.ErrPool
}

func (e *callError) Unwrap() error { return e.cause }

// hasLogin reports whether addr is a URL with a user or a password, as hosted databases give out.
func hasLogin(addr string) bool {
	return strings.Contains(addr, "@") && !strings.HasPrefix(strings.ToLower(addr), "unix:")
}

func withoutLogin(addr string) string {
	if hasLogin(addr) {
		return "..." + addr[strings.LastIndexByte(addr, '@'):]
	}
	return addr
}

func (p *pool[Req, Rep]) failure(addr, what string, kind, cause error) error {
	return &callError{p.Client.Name, withoutLogin(addr), what, kind, cause}
}

func (p *pool[Req, Rep]) shuttingDown(addr string) error {
	return p.failure(addr, "the server is shutting down", loop.ErrShutdown, nil)
}
