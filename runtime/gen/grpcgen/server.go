// Package grpcgen serves the services of grpc-go as routes of an HTTP pipeline. It is for
// generated code, and may change in any release.
//
// It sees a call only through package exchange, and reads and writes no HTTP/2.
//
// A service leaves its header, messages and status in the call, under a lock, and the
// loop writes them. The router's translator turns any other answer into a status. A
// streaming call has a goroutine, and exchanges pooled buffers of whole messages with
// the loop, up to 32 KiB at a time in each direction.
//
// A unary call is one struct, which is the pool's job, the context and grpc-go's
// ServerTransportStream. A service may keep that context, so the struct is never reused
// and has a copy of the request's fields, shared with the connection's last call if
// they are the same. Metadata and a Done channel are built on demand, and calls get
// timers only when a loop's earliest deadline comes.
//
// Garbage sets the pace of small calls. So where no handler of the user's meets a unary
// call, its stream and pipeline stay open and serve another call on that loop. This is
// the one case in which a scope changes peers.
package grpcgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/meter"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

// DefaultMaxMessage is what a MaxMessage of 0 stands for.
const DefaultMaxMessage = 4 << 20

// A Server is what all the services of a generated one share.
type Server struct {
	options   loopgrpc.Options
	log       *slog.Logger
	unary     grpc.UnaryServerInterceptor // nil for none
	stream    grpc.StreamServerInterceptor
	plain     format
	listeners map[string]*Listener
	deadlines []*deadlines // for each of the workers

	streams, refused atomic.Int64
	links            sync.WaitGroup // of which the stats handlers have yet to hear the end
}

// New returns a Server with no services.
func New(core *gen.Server, options loopgrpc.Options) (*Server, error) {
	if options.MaxStreams < 0 {
		return nil, fmt.Errorf("Config.GRPC.MaxStreams is %d: use a positive number, or 0 for %d", options.MaxStreams, loopgrpc.DefaultMaxStreams)
	}
	switch {
	case slices.ContainsFunc(options.UnaryInterceptors, func(i grpc.UnaryServerInterceptor) bool { return i == nil }):
		return nil, errors.New("Config.GRPC.UnaryInterceptors has a nil: leave it out")
	case slices.ContainsFunc(options.StreamInterceptors, func(i grpc.StreamServerInterceptor) bool { return i == nil }):
		return nil, errors.New("Config.GRPC.StreamInterceptors has a nil: leave it out")
	case slices.Contains(options.StatsHandlers, nil):
		return nil, errors.New("Config.GRPC.StatsHandlers has a nil: leave it out")
	}
	options.MaxStreams = cmp.Or(options.MaxStreams, loopgrpc.DefaultMaxStreams)
	options.StatsHandlers = slices.Clone(options.StatsHandlers)
	s := &Server{
		options:   options,
		log:       core.Log,
		unary:     chainUnary(options.UnaryInterceptors),
		stream:    chainStream(options.StreamInterceptors),
		plain:     format{contentType: httpmsg.GRPCType, codec: codecNamed("proto")},
		listeners: map[string]*Listener{},
	}
	core.Preparations = append(core.Preparations, func() error {
		for range core.Resources.Workers {
			s.deadlines = append(s.deadlines, newDeadlines())
		}
		return nil
	})
	if len(options.StatsHandlers) > 0 {
		core.On(server.Drained, s.awaitLinks)
	}
	return s, nil
}

func (s *Server) awaitLinks(ctx context.Context) {
	ended := make(chan struct{})
	go func() {
		s.links.Wait()
		close(ended)
	}()
	server.WithGrace(ctx, ended)
}

// Load is for package admin.
func (s *Server) Load() meter.Pool {
	limit := s.options.MaxStreams
	return meter.Pool{Running: min(int(s.streams.Load()), limit), Limit: limit, Rejected: s.refused.Load()}
}

// Listener returns the services of the listener with a name.
func (s *Server) Listener(name string) *Listener {
	if s.listeners[name] == nil {
		s.listeners[name] = &Listener{server: s, services: map[string]grpc.ServiceInfo{}}
	}
	return s.listeners[name]
}

// A Listener is the services of one.
type Listener struct {
	server   *Server
	services map[string]grpc.ServiceInfo
}

// GetServiceInfo is that of a grpc.Server.
func (l *Listener) GetServiceInfo() map[string]grpc.ServiceInfo { return maps.Clone(l.services) }

// A Service is what a generated RegisterXServer gives to a grpc.Server.
type Service struct {
	Desc *grpc.ServiceDesc
	Impl any
}

// An Entry is one grpc handler of a spec.
type Entry struct {
	MaxMessage int
	Services   []Service
	// Methods are all those of the services, as in "/package.Service/Method".
	Methods []string
}

// Add returns the methods of e, in the order of its Methods. It comes before the start.
func (l *Listener) Add(e Entry) ([]*Method, error) {
	found := map[string]*Method{}
	for _, s := range e.Services {
		if want := reflect.TypeOf(s.Desc.HandlerType).Elem(); s.Impl == nil || !reflect.TypeOf(s.Impl).Implements(want) {
			return nil, fmt.Errorf("grpc: %T does not implement %v: run go generate", s.Impl, want)
		}
		info := grpc.ServiceInfo{Metadata: s.Desc.Metadata}
		for _, m := range methodsOf(s) {
			info.Methods = append(info.Methods, m.info)
			m.name = "/" + s.Desc.ServiceName + "/" + m.info.Name
			m.server, m.impl, m.maxMessage = l.server, s.Impl, cmp.Or(e.MaxMessage, DefaultMaxMessage)
			found[m.name] = m
		}
		l.services[s.Desc.ServiceName] = info
	}
	methods := make([]*Method, len(e.Methods))
	for i, name := range e.Methods {
		if methods[i] = found[name]; methods[i] == nil {
			return nil, fmt.Errorf("grpc: no service has the method %s any more: run go generate", name)
		}
		delete(found, name)
	}
	if len(found) > 0 {
		return nil, fmt.Errorf("grpc: the method %s is new, and has no route: run go generate", slices.Min(slices.Collect(maps.Keys(found))))
	}
	return methods, nil
}

func methodsOf(s Service) (methods []*Method) {
	for _, d := range s.Desc.Methods {
		methods = append(methods, &Method{unary: d.Handler, info: grpc.MethodInfo{Name: d.MethodName}})
	}
	for _, d := range s.Desc.Streams {
		info := grpc.MethodInfo{Name: d.StreamName, IsClientStream: d.ClientStreams, IsServerStream: d.ServerStreams}
		methods = append(methods, &Method{stream: d.Handler, info: info})
	}
	return methods
}

// A Method is one of a service.
type Method struct {
	server     *Server
	name       string
	info       grpc.MethodInfo
	impl       any
	unary      grpc.MethodHandler // nil if it streams
	stream     grpc.StreamHandler
	maxMessage int
}
