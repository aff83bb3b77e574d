package kerneltest

import (
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/secure"
	"github.com/loopgen/loopgen/runtime/loop"
)

// TLSPending reports whether c's TLS session has something of its own to send.
func TLSPending(c loop.AnyConn) bool { return secure.SessionOf(conn.ScopeOf(c)).Pending() }
