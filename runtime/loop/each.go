package loop

// An Each reaches the loop-scoped state of type T on every loop of a server. Its
// methods may be called from any goroutine, and in constructors.
type Each[T any] struct{ l *Locals[T] }

// Len returns the number of loops, and so of values.
func (e Each[T]) Len() int { return len(e.l.values) }

// Index returns the number by which Do reaches l's value, or -1 if it has none.
func (e Each[T]) Index(l Loop) int {
	if !e.l.server.serves(l) {
		return -1
	}
	return l.r.local
}

// Do runs f on the ith loop with that loop's value, after what was asked before.
// It never blocks: it returns [ErrFull] if the loop's queue is full, and
// [ErrClosed] once the loop has shut down.
func (e Each[T]) Do(i int, f func(*T)) error {
	return Loop{e.l.server.workers[i]}.TryExecute(func() { f(e.l.values[i]) })
}

// Locals holds one T for each loop that serves connections. It is for generated
// code.
type Locals[T any] struct {
	server *Server
	values []*T
}

// NewLocals returns empty Locals, once s has all its groups. It is for
// generated code.
func NewLocals[T any](s *Server) *Locals[T] { return &Locals[T]{s, make([]*T, len(s.workers))} }

// Set gives l its value. It is for generated code.
func (s *Locals[T]) Set(l Loop, value *T) { s.values[l.r.local] = value }

// Get returns l's value. It is for generated code.
func (s *Locals[T]) Get(l Loop) *T { return s.values[l.r.local] }

// Each returns the handle that constructors are given. It is for generated code.
func (s *Locals[T]) Each() Each[T] { return Each[T]{s} }
