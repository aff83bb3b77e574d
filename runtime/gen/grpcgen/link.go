package grpcgen

import (
	"context"
	"crypto/tls"
	"net/url"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/stats"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/looptls"
)

// A link is what the calls of one connection share. Its first call makes it.
type link struct {
	server   *Server
	peer     peer.Peer
	plain    context.Context // has the peer
	lastHead *head           // the loop's own

	tagging sync.Once
	tagged  atomic.Pointer[context.Context] // by the stats handlers
}

func (s *Server) linkOf(x *exchange.Exchange, c responder) *link {
	shared := x.Driver.(exchange.Multiplexed).Attachment()
	if l, ok := (*shared).(*link); ok {
		return l
	}
	l := &link{server: s, peer: peer.Peer{Addr: c.RemoteAddr(), LocalAddr: c.LocalAddr()}}
	if state, ok := looptls.State(c); ok {
		l.peer.AuthInfo = credentials.TLSInfo{
			State:          state,
			CommonAuthInfo: credentials.CommonAuthInfo{SecurityLevel: credentials.PrivacyAndIntegrity},
			SPIFFEID:       spiffeID(&state),
		}
	}
	l.plain = peer.NewContext(context.Background(), &l.peer)
	if len(s.options.StatsHandlers) > 0 {
		s.links.Add(1)
	}
	*shared = l
	return l
}

// spiffeID returns that of the client's certificate, or nil.
func spiffeID(state *tls.ConnectionState) *url.URL {
	if len(state.PeerCertificates) == 0 || len(state.PeerCertificates[0].URIs) != 1 {
		return nil
	}
	id := state.PeerCertificates[0].URIs[0]
	if id.Scheme != "spiffe" || id.User != nil || id.Host == "" || len(id.Host) > 255 || id.Path == "" || len(id.String()) > 2048 {
		return nil
	}
	return id
}

func (l *link) context() context.Context {
	if tagged := l.tagged.Load(); tagged != nil {
		return *tagged
	}
	return l.plain
}

// tag tells the stats handlers of the connection. Like all their events, that is done off the loop.
func (l *link) tag() {
	l.tagging.Do(func() {
		ctx, handlers := l.plain, l.server.options.StatsHandlers
		for _, h := range handlers {
			ctx = h.TagConn(ctx, &stats.ConnTagInfo{RemoteAddr: l.peer.Addr, LocalAddr: l.peer.LocalAddr})
		}
		l.tagged.Store(&ctx)
		for _, h := range handlers {
			h.HandleConn(ctx, &stats.ConnBegin{})
		}
	})
}

// Closed implements exchange.Attachment.
func (l *link) Closed() {
	s := l.server
	if len(s.options.StatsHandlers) == 0 {
		return
	}
	go func() {
		defer s.links.Done()
		err := executor.Awaited(func() error {
			l.tag()
			for _, h := range s.options.StatsHandlers {
				h.HandleConn(l.context(), &stats.ConnEnd{})
			}
			return nil
		})
		if p := executor.AsPanic(err); p != nil {
			s.log.Error("a stats handler panicked", "error", err, "stack", string(p.Stack))
		}
	}()
}
