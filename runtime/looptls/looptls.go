package looptls

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/secure"
	"github.com/loopgen/loopgen/runtime/loop"
)

// State returns what the handshake of c agreed on, or false if c has no TLS or
// is a dial whose handshake has not succeeded. Call it on c's loop. It still
// works after a switch, and after the close.
func State(c loop.AnyConn) (tls.ConnectionState, bool) {
	if s, ok := secure.SessionOf(conn.ScopeOf(c)).(*session); ok {
		return s.conn.ConnectionState(), true
	}
	return tls.ConnectionState{}, false
}

// Truncated reports whether the input of c has ended with no close_notify, so that
// it may have been cut short on the way. Many clients always end so. Call it on
// c's loop.
func Truncated(c loop.AnyConn) bool {
	s, ok := secure.SessionOf(conn.ScopeOf(c)).(*session)
	return ok && s.wire.eof
}

// ErrTooManyHandshakes aborts a connection whose handshake would be one past
// max_handshakes.
var ErrTooManyHandshakes = errors.New("looptls: max_handshakes is reached")

// Options are a spec's tls, for generated code.
type Options struct {
	// Config comes from Field of the generated Config. The rest fills in what it
	// leaves unset.
	Config *tls.Config
	Field  string

	Cert, Key, CA    string // files; CA verifies the peer, on either side
	ClientAuth       tls.ClientAuthType
	ServerName       string
	ALPN             []string
	Speaks           []string // the codec's protocols, if they have names
	MinVersion       uint16
	HandshakeTimeout time.Duration
	MaxHandshakes    int

	// The spec's text for each of these that has a variable. Errors show it, and not the value.
	CertText, KeyText, CAText, ServerNameText string
}

// Listener returns the TLS of a listener, or of one of its upgrades. It is for generated code.
func Listener(o Options) conn.Security { return secure.With(&provider{options: o}) }

// Client returns the TLS of a client, or of one of its upgrades. It is for generated code.
func Client(o Options) conn.Security { return secure.With(&provider{options: o, client: true}) }

type provider struct {
	options    Options
	client     bool
	source     *source
	handshakes atomic.Int64
}

func (p *provider) Start(log *slog.Logger) (err error) {
	p.source, err = newSource(p.options, p.client, log)
	return err
}

func (p *provider) HandshakeTimeout() time.Duration { return p.options.HandshakeTimeout }

func (p *provider) Begin(ctx context.Context, ends secure.Ends) (secure.Session, error) {
	if p.handshakes.Add(1) > int64(p.options.MaxHandshakes) {
		p.handshakes.Add(-1)
		return nil, ErrTooManyHandshakes
	}
	return &session{wire: wire{
		local: ends.Local, remote: ends.Remote,
		handshake: &handshake{provider: p, ctx: ctx, dialed: ends.Dialed, midStream: ends.MidStream},
	}}, nil
}

// wrap puts crypto/tls on w.
func (p *provider) wrap(w *wire, config *tls.Config) (*tls.Conn, error) {
	if !p.client {
		return tls.Server(w, config), nil // see Options.front
	}
	if config.ServerName == "" || needsOwnCopy(config) {
		config = config.Clone()
		w.handshake.wrapCallbacks(config)
	}
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(w.handshake.dialed)
	}
	if config.ServerName == "" && !config.InsecureSkipVerify {
		return nil, errors.New("looptls: the address has no host to check the certificate against: set server_name")
	}
	return tls.Client(w, config), nil
}
