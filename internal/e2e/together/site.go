package together

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/loopgen/loopgen/internal/e2e/together/fixture"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

const threads = 2

// A Site is a front, and the store that its pool calls. It holds their sockets as systemd
// would, so that either can be replaced.
type Site struct {
	Front, Store *fixture.Server
	Authority    *testcert.Authority

	front, store fixture.Config
	sockets      []*os.File
}

// Open starts both from config. Only the front has the variables. Unless config has a
// StoreAddr, a dial waits while there is no store.
func Open(config fixture.Config, variables map[string]string) (*Site, error) {
	s := &Site{Authority: testcert.NewAuthority()}
	serving := &tls.Config{Certificates: s.Authority.Issue("site").Certificates()}
	config.WebTLS, config.RelayTLS, config.StoreTLS = serving, serving, serving
	config.UpstreamTLS = &tls.Config{RootCAs: s.Authority.Pool, ServerName: "localhost"}
	config.Threads = threads
	s.front, s.store = config, config
	s.front.Logger, s.store.Logger = config.Logger.With("role", "front"), config.Logger.With("role", "store")
	s.store.LookupEnv = func(string) (string, bool) { return "", false }
	s.front.LookupEnv = func(name string) (string, bool) {
		value, ok := variables[name]
		return value, ok
	}
	s.front.StoreAddr = ""
	for _, addr := range []*string{&s.front.WebAddr, &s.front.RelayAddr, &s.store.StoreAddr} {
		if err := s.hold(addr); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	if err := s.NewStore(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.front.StoreAt = s.Store.StoreAddr().Network() + "://" + s.Store.StoreAddr().String()
	if err := s.NewFront(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// hold gives an empty address a socket of the Site's.
func (s *Site) hold(addr *string) error {
	if *addr != "" {
		return nil
	}
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	socket, err := l.File()
	if err == nil {
		s.sockets, *addr = append(s.sockets, socket), fmt.Sprint("fd://", socket.Fd())
	}
	return errors.Join(err, l.Close())
}

// NewFront starts another front. The last is the caller's to stop.
func (s *Site) NewFront() error { return replace(&s.Front, s.front) }

// NewStore does the same for the store.
func (s *Site) NewStore() error { return replace(&s.Store, s.store) }

func replace(server **fixture.Server, config fixture.Config) error {
	next, err := fixture.New(config)
	if err != nil {
		return err
	}
	*server = next
	return next.Start()
}

// Close drains the front, and then the store.
func (s *Site) Close() (err error) {
	for _, server := range []*fixture.Server{s.Front, s.Store} {
		if server != nil {
			err = errors.Join(err, server.Shutdown(context.Background()))
		}
	}
	for _, socket := range s.sockets {
		err = errors.Join(err, socket.Close())
	}
	return err
}
