package spec

import (
	"go/token"
	"io/fs"
	"time"
)

// A Spec describes one server, with every default filled in.
type Spec struct {
	Vars
	Name        Text
	Output      Text    // a directory relative to the spec; empty for the spec's own
	Groups      []Group // those that are declared or used, in the spec's order
	Blocking    Blocking
	MaxBuffered int // 0 leaves it to the server
	State       []State
	Protocols   []Protocol
	Listeners   []Listener
	Clients     []Client
	Shutdown    Shutdown
	Admin       *Admin      // nil for none
	Variables   []*Variable // every value that has one, in the spec's order
	Rules       []Rule      // between keys, of which at least one has a variable
}

// Text is a string and where the spec says it; columns count characters. A
// default has the position of the nearest thing that the spec does say.
type Text struct {
	Value string
	Pos   token.Position
}

// A TypeRef names a Go type: Echo, ./handler.Echo or example.com/pkg.Echo.
type TypeRef struct {
	Package string // "." for the spec's directory, a path relative to it, or an import path
	Name    string
	Pos     token.Position
}

// HasServer reports whether s has more than protocols.
func (s *Spec) HasServer() bool { return len(s.Listeners)+len(s.Clients) > 0 }

// A Pipeline is the handlers of a listener, a client or an upgrade. They are the spec's
// own, and no copies.
type Pipeline struct {
	Handlers []Handler
	Listener *Listener // nil on a client's side
}

// Pipelines lists them all.
func (s *Spec) Pipelines() (all []Pipeline) {
	add := func(l *Listener, own []Handler, upgrades []Upgrade) {
		all = append(all, Pipeline{own, l})
		for _, u := range upgrades {
			all = append(all, Pipeline{u.Handlers, l})
		}
	}
	for i, l := range s.Listeners {
		add(&s.Listeners[i], l.Handlers, l.Upgrades)
	}
	for _, c := range s.Clients {
		add(nil, c.Handlers, c.Upgrades)
	}
	return all
}

// A Group is a set of event loops.
type Group struct {
	Vars
	Name            Text
	Threads         Threads
	Chooser         Chooser
	ChooserType     *TypeRef // set for ChooserCustom
	IORatio         int
	Spin            bool
	MaxPendingTasks int
	Rejection       Rejection
	OSThread        OSThread
}

// Threads is a number of loops: Fixed, or else PerCPU times GOMAXPROCS.
type Threads struct{ Fixed, PerCPU int }

// A Chooser is a way to pick the loop for a new connection.
type Chooser string

// The choosers.
const (
	ChooserAuto             Chooser = "auto"
	ChooserPowerOfTwo       Chooser = "power_of_two"
	ChooserRoundRobin       Chooser = "round_robin"
	ChooserLeastConnections Chooser = "least_connections"
	ChooserSourceHash       Chooser = "source_hash"
	ChooserCustom           Chooser = ""
)

// Rejection says what becomes of a task that finds the queue full. The zero
// value fails it.
type Rejection struct {
	Vars
	Retries int // above 0 to back off
	Delay   time.Duration
	Type    *TypeRef // the user's own policy
}

// OSThread ties each loop of a group to a thread.
type OSThread struct {
	Vars
	Lock     bool
	Priority int // a nice value; 0 leaves it alone
	CPUs     []int
}

// Blocking sizes the pool that runs awaited work.
type Blocking struct {
	Vars
	Workers, Queue, NetHTTP int
}

// A Scope says how many values of a State there are.
type Scope string

// The scopes, from narrow to wide.
const (
	ScopeConnection Scope = "connection"
	ScopeLoop       Scope = "loop"
	ScopeServer     Scope = "server"
)

// State is a value that constructors can ask for.
type State struct {
	Type  TypeRef
	Scope Scope
	With  []Entry
	// Whether the server calls these methods; nil if it does where the type has them.
	Ready, Close *bool
}

// A Listener is a bound socket and the pipeline of its connections.
type Listener struct {
	Vars
	Name         Text   // the spec's name, for a lone listener that has none
	Network      string // tcp, tcp4, tcp6, udp, udp4, udp6 or unix
	Address      Text   // without its scheme; see Unbound
	Boss         string // the group that accepts; empty if the workers do (always, for udp and reuse_port)
	Group        string // the group that serves
	Options      ListenOptions
	ChildOptions ConnOptions
	Proxy        *ProxyProtocol // nil for none
	TLS          *TLS           // nil for plain text
	Acceptor     *TypeRef
	Replies      Replies // of its own Handlers
	Handlers     []Handler
	Upgrades     []Upgrade
}

// An Upgrade is a pipeline that the connections of a listener or a client can switch to.
type Upgrade struct {
	Name     Text
	TLS      *TLS // nil unless the switch begins TLS
	Replies  Replies
	Handlers []Handler
}

// ListenOptions are those of a listening socket.
type ListenOptions struct {
	Vars
	Backlog        int // 0 for the system's largest
	ReuseAddress   bool
	ReusePort      bool
	MaxConnections int         // 0 for as many as there are file descriptors
	Mode           fs.FileMode // of a Unix socket's file; 0 leaves it to the umask
}

// ConnOptions are those of a connection, or of a UDP socket.
type ConnOptions struct {
	Vars
	NoDelay                      bool
	KeepAlive                    time.Duration  // 0 is off
	ReceiveBuffer, SendBuffer    int            // 0 leaves them to the system
	Linger                       *time.Duration // nil leaves it to the system
	ReadIdle, WriteIdle, AllIdle time.Duration  // 0 is off
	LowWatermark, HighWatermark  int
	PauseOnUnwritable            bool
	MaxReadBuffer                int
	MaxWriteBuffer               int
	CloseTimeout                 time.Duration
}

// A Client is the pipeline of connections that the program dials.
type Client struct {
	Vars
	Name           Text
	ConnectTimeout time.Duration
	Options        ConnOptions
	ReadBufferSet  bool // Options.MaxReadBuffer is not just the default
	TLS            *TLS // nil for plain text
	Replies        Replies
	Pool           *Pool // nil for none; with one, Handlers has no last handler
	Handlers       []Handler
	Upgrades       []Upgrade

	upgradesLost bool // to a mistake; see Salvage
}

// A Handler is one entry of a pipeline: a built-in or a Go type. One that has only
// groups of routes, or gRPC, may be neither.
type Handler struct {
	Codec   Text     // the short name of a built-in or of a protocol's codec, in lower snake case, or empty
	Type    *TypeRef // nil with a Codec
	With    []Entry
	RouteBy Text
	Routes  []Route // whose methods are its own, those in groups included

	CodecType *TypeRef // of a protocol's codec, once the generator has named it

	Delegates []Handler // the other types that its groups name, each with its routes
	Policies  []*Policy // each after the one that it is within
	GRPC      []*GRPC   // its own, and then those of its groups
}

// HasRoutes reports whether h has the key routes, or grpc.
func (h Handler) HasRoutes() bool { return len(h.Routes)+len(h.Delegates)+len(h.GRPC) > 0 }

// A Route sends the messages with one key to a method.
type Route struct {
	Key     Value // a scalar; in a group, with the prefix
	Default bool  // the key is the unquoted word default
	Method  Text
	Policy  *Policy // the innermost that applies, or nil
	Order   int     // among the routes of the handler and its delegates
}

// Shutdown bounds a graceful stop.
type Shutdown struct {
	Vars
	DrainDelay, QuietPeriod, Timeout time.Duration
}

// A Value is YAML whose meaning depends on a Go type, with its aliases and
// merge keys resolved.
type Value struct {
	Kind    Kind
	Pos     token.Position
	Text    string  // of a Scalar
	Items   []Value // of a List
	Entries []Entry // of a Mapping, in order
	// Variable is nil unless a Scalar refers to any. Text then has the defaults in their place.
	Variable *Variable
	quoted   bool
}

// Kind is the shape of a Value.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Scalar
	List
	Mapping
)

// An Entry is one key of a mapping.
type Entry struct {
	Key   Text
	Value Value

	quotedKey bool
	listKey   []Value        // not nil if the key is a list, which only routes allow
	listed    token.Position // of the list that the key was an item of, if any
	layer     int            // 0 for the mapping's own keys; merged ones count up as they yield
}
