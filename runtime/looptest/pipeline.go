package looptest

import (
	"log/slog"
	"reflect"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/gen/reply"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A pipeline does for one handler what generated code would.
type pipeline[Out any] struct {
	scope    gen.Scope
	settings settings
	requests reply.Requests
	read     func(in []byte) (int, error)
	write    func(Out) error

	on      map[gen.Event]func(loop.Conn[Out]) error
	onIdle  func(loop.Conn[Out], loop.Idle) error
	onError func(loop.Conn[Out], error) error
	onClose func(loop.Conn[Out], error)

	closed bool
	cause  error
}

// start serves one connection with p, whose events go to handler.
func (p *pipeline[Out]) start(t testing.TB, handler any, options []Option) (*Network[*gen.Server], *Peer) {
	t.Helper()
	p.bind(t, reflect.ValueOf(handler))
	p.settings = settle(options)
	p.scope.CancelOnEOF = p.settings.cancelOnEOF
	p.requests.Bind(&p.scope, &p.settings.replies)
	listener := gen.ListenerConfig{
		Name: "test", Address: "127.0.0.1:7400",
		ChildOptions: p.settings.ConnOptions,
		NewPipeline:  func(loop.Loop) (*gen.Scope, error) { return p.scope.Bind(p), nil },
	}
	n := Start(t, func(config gen.ServerConfig) (s *gen.Server, err error) {
		s = gen.NewServer(config)
		listener.Workers, err = s.AddWorkers(nil, gen.GroupConfig{Name: "worker", Threads: 1})
		if err != nil {
			return nil, err
		}
		return s, s.AddListener(listener)
	}, gen.ServerConfig{
		Name: "looptest", Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		BlockingWorkers: p.settings.replies.InFlight, BlockingQueue: 1, ShutdownTimeout: 15 * time.Second,
	})
	return n, n.Dial()
}

func (p *pipeline[Out]) bind(t testing.TB, h reflect.Value) {
	t.Helper()
	if h.Kind() != reflect.Pointer && reflect.PointerTo(h.Type()).NumMethod() > h.NumMethod() {
		t.Fatalf("looptest: %s has methods with pointer receivers, so pass a pointer to it", h.Type())
	}
	p.on = map[gen.Event]func(loop.Conn[Out]) error{}
	for e, name := range map[gen.Event]string{
		gen.EventOpen: "OnOpen", gen.EventWritable: "OnWritable", gen.EventEOF: "OnEOF", gen.EventShutdown: "OnShutdown",
	} {
		p.on[e] = method[func(loop.Conn[Out]) error](t, h, name)
	}
	p.onIdle = method[func(loop.Conn[Out], loop.Idle) error](t, h, "OnIdle")
	p.onError = method[func(loop.Conn[Out], error) error](t, h, "OnError")
	p.onClose = method[func(loop.Conn[Out], error)](t, h, "OnClose")
}

// method returns nil if h has no method of that name.
func method[F any](t testing.TB, h reflect.Value, name string) (f F) {
	t.Helper()
	if m := h.MethodByName(name); m.IsValid() {
		var ok bool
		if f, ok = reflect.TypeAssert[F](m); !ok {
			t.Fatalf("looptest: %s of %s is a %s, but must be a %T", name, h.Type(), m.Type(), f)
		}
	}
	return f
}

func (p *pipeline[Out]) conn() loop.Conn[Out] { return gen.NewConn(&p.scope, p) }

func (p *pipeline[Out]) Scope() *gen.Scope           { return &p.scope }
func (p *pipeline[Out]) Read(in []byte) (int, error) { return p.read(in) }

func (p *pipeline[Out]) Write(msg Out) error {
	if p.settings.replies.Ordered && p.requests.Intercepts() {
		return reply.Write(&p.requests, p, msg)
	}
	return p.write(msg)
}

func (p *pipeline[Out]) commit(data []byte) error {
	return p.scope.Commit(append(p.scope.Buffer(), data...))
}

// Clone copies only what generated code would, so that a Ref.Send of borrowed
// memory that is unsafe there shows here.
func (*pipeline[Out]) Clone(msg Out) Out {
	if m, ok := any(&msg).(interface{ Clone() Out }); ok {
		return m.Clone()
	}
	if m, ok := any(msg).(interface{ Clone() Out }); ok {
		return m.Clone()
	}
	if t := reflect.TypeFor[Out](); t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]() {
		return clone(msg)
	}
	return msg
}

func (p *pipeline[Out]) Event(e gen.Event, cause error) error {
	if e == gen.EventClose {
		p.closed, p.cause = true, cause
	}
	switch c := p.conn(); {
	case p.on[e] != nil:
		return p.on[e](c)
	case e <= gen.EventAllIdle && p.onIdle != nil:
		return p.onIdle(c, loop.Idle(e))
	case e == gen.EventError && p.onError != nil:
		return p.onError(c, cause)
	case e == gen.EventClose && p.onClose != nil:
		p.onClose(c, cause)
		return nil
	}
	return gen.ErrNoHandler
}
