// Package plan checks a spec against the Go types that it names, and decides what
// the server is made of. The templates write a Plan down.
//
// It knows no protocol. What is special about a built-in is a trait, which
// internal/builtin declares, and what needs planning of its own has a [Planner].
// It writes no files, and does not look into the bodies of functions.
package plan

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/spec"
)

// A Plan is a server that is known to fit together.
type Plan struct {
	Spec      *spec.Spec
	Output    Output
	Groups    []*Group
	Params    []*Param
	State     []*State // each after those that its constructor takes
	Listeners []*Listener
	Clients   []*Client
	Shared    []*Shared
	Source    Source
	Built     []Built // all that generated code constructs
	Common    []Common

	VariableTypes map[*spec.Variable]VariableType // of those in a with:
	Rules         []spec.Rule                     // that New checks: the spec's, and those that come from Go types
}

// A Group is a group of loops.
type Group struct {
	spec.Group
	Method    string // of the generated Server
	Serves    bool   // it does more than accept
	Choose    *Value // the user's chooser
	Reject    *Value // the user's rejection policy
	Overrides bool   // Config.Threads sets its size
	Inline    string // "&" or "%", if the chooser is written out with a literal
}

// A Param is a field of the generated Config that constructors take.
type Param struct {
	Field string
	Type  types.Type
	Users []*types.Func
}

// A State is an entry of the spec's state.
type State struct {
	Value
	Scope spec.Scope
	Entry spec.State
	Runs  bool // it has a Run method

	Service bool // some grpc: lists it

	Readies    bool // /readyz asks its Ready
	Closes     bool // the server calls its Close
	CloseFails bool // and that returns an error
}

// A Listener is a bound address and its pipeline.
type Listener struct {
	spec.Listener
	Field           string // of Config, and the method of Server
	BindMethod      string // of Server
	TLSField        string // of Config, if it has TLS
	ProxyField      string // of Config, if it has proxy_protocol
	UDP             bool
	Accepts         *Group // nil if the workers do
	Workers         *Group
	Acceptor        *Value   // the one that the spec names
	AcceptorMethods []string // of OnListen, OnAccept and OnClose
	Pipeline        *Pipeline
	Switchable      []*Upgrade // one for each of the spec's upgrades
}

// An Upgrade is a pipeline that the connections of a listener or a client can switch to.
type Upgrade struct {
	spec.Upgrade
	Method     string // of the generated Server; only a client's has one
	TLSField   string // of Config, if it has TLS
	Pipeline   *Pipeline
	asked      token.Position // where a constructor first asks for its Switcher
	askedPlain bool           // by a pipeline that does not begin TLS itself
}

// A Client is a pipeline that is dialed.
type Client struct {
	spec.Client
	Method     string // of the generated Server
	TLSField   string // of Config, if it has TLS
	Pipeline   *Pipeline
	Switchable []*Upgrade // one for each of the spec's upgrades
	// Pool is nil without pool:. With one, the last handler is the runtime's.
	Pool     *Pool
	Unframed string         // the label of a stage that lets it dial only UDP, if any
	asked    token.Position // where a constructor first asks for its Dialer
}

// A Pipeline is the handlers of one connection.
type Pipeline struct {
	Name     string
	Handlers []*Handler
	// Delegates are the types that have routes of the last handler in its place.
	Delegates []*Handler
	Branches  []*Branch      // each after the one that it is within
	Traits    builtin.Traits // of its codec, if that is a built-in or embeds one
	Writers   []*Writer      // from the socket outwards
	State     []*State       // of connection scope, in order of construction
	// Switches has the answer to each Switcher that its constructors take.
	Switches map[*Switch]*Upgrade
	// Origins is set if it can matter which handler is running: to an OnError, to a
	// Pause, or to a codec that is given a late answer.
	Origins bool
	// Requests is nil unless some method takes a Reply, or blocks on the pool.
	Requests *Requests
	// CancelOnEOF is set if a peer that ends its input has left. It never is on UDP.
	CancelOnEOF bool
	// Pooled is set for that of a client with a pool.
	Pooled bool

	extensions []Extension
}

// Pipelines returns those of the listeners, the clients and their upgrades.
func (p *Plan) Pipelines() (all []*Pipeline) {
	for _, l := range p.Listeners {
		all = append(all, l.Pipeline)
		for _, u := range l.Switchable {
			all = append(all, u.Pipeline)
		}
	}
	for _, c := range p.Clients {
		all = append(all, c.Pipeline)
		for _, u := range c.Switchable {
			all = append(all, u.Pipeline)
		}
	}
	return slices.DeleteFunc(all, func(p *Pipeline) bool { return p == nil })
}

// Last returns the last handler.
func (p *Pipeline) Last() *Handler { return p.Handlers[len(p.Handlers)-1] }

// A Writer is a point in a pipeline that values of one type are written to.
type Writer struct {
	Type    types.Type
	Handler *Handler // whose Encode or OnWrite takes them; nil for the socket, and if ByRoute
	Next    *Writer  // towards the socket
	ByRoute bool     // it hands them to the Writer of the branch in hand, or else to Next
	Clone   Cloning
	Conn    bool // some handler has a Conn that writes here
	Used    bool // by such a Conn, or by the next Writer
}

// Cloning is how a message is copied, to outlive the call that has it.
type Cloning int

// The ways to clone.
const (
	CloneNothing Cloning = iota
	CloneBytes
	CloneByMethod
)

// A Handler is one step of a pipeline.
type Handler struct {
	Value
	Entry  spec.Handler
	Label  string     // as messages and comments name it
	In     types.Type // of the messages that reach it
	Writer *Writer    // what its Conn writes to
	Events []string   // the event methods that it has

	Decodes bool // it is the codec
	Stage   bool // it has OnMessage, and is not last
	// Inner leads to the part of a message that a stage takes and yields. The rest goes around it.
	Inner []string

	// For the last handler: where a message goes, if no route takes it.
	Default *Call
	Router  *Router

	given bool // the caller of Dial or Switch makes it
}

// Pos returns the place in the spec that names the handler's type.
func (h *Handler) Pos() token.Position { return handlerRef(h.Entry).Pos }

// A Call is a method that takes messages.
type Call struct {
	Method  string
	Replies bool // it takes a loop.Reply, and runs on the loop
	Blocks  bool // it takes a context, and runs on the pool
	OneWay  bool // it blocks, and has no reply
	// Adapter is set if the method does not take the message. It names the API that
	// the method is written for, from which a Planner's code calls it.
	Adapter string
	Branch  *Branch // that its messages come by
	// Case is set if the method also takes the value of a union's case. It is the fields
	// that lead there from the message, with a dot between them.
	Case string
}

// A Router switches on a key of the message. One from a RoutePlanner has only Routes.
type Router struct {
	Key      string // a field or a method
	IsMethod bool
	IsBytes  bool   // the key is switched on as a string
	Union    *Union // that the field is, if it is one; the switch is then on its Tag
	Routes   []Route
}

// A Route is one case of a Router.
type Route struct {
	Key Literal // unless a RoutePlanner matches it
	Of  string  // the name of its case, for a union
	Call
}

// A Value is something that generated code builds: a handler, or state.
type Value struct {
	Type        *types.Named
	Pointer     bool // it is held by pointer
	Constructor *Constructor
	With        []Setting
	as          declared // the alias that the spec names it by, if any
}

// Built is a Value, and the place where the spec asks for it.
type Built struct {
	*Value
	Pos token.Position
}

// A Constructor is a function NewT.
type Constructor struct {
	Func     *types.Func // which may stand for a variable that holds one
	TypeArgs []types.Type
	Args     []Arg
	Fails    bool // it returns an error too
}

// An Arg is what a constructor is given for one parameter.
type Arg struct {
	Kind     ArgKind
	State    *State
	Client   *Client
	Listener *Listener
	Switch   *Switch
	Field    string // of Config; for an ArgValue, the parameter's name
	Value    Literal
	Rival    *types.Var // the field that has taken the key of this parameter's name, if any
}

// ArgKind is where an Arg comes from.
type ArgKind int

// The sources.
const (
	ArgConfig ArgKind = iota
	ArgLoop
	ArgState      // a pointer to it
	ArgStateValue // a map or a channel, which a copy shares
	ArgEach
	ArgDialer
	ArgSwitcher
	ArgPool
	ArgBinder
	ArgValue // from with:
)

// A Setting gives a field a value.
type Setting struct {
	Field string
	Value Literal
}

// A Literal is a value from the spec, as a Go type has it. Which of its fields
// apply follows from the type.
type Literal struct {
	Type     types.Type
	Named    *types.Const   // a constant by name
	Constant constant.Value // or by value
	Variable *spec.Variable // if not nil, the two above are only its default, or a stand-in
	Items    []Literal      // of a slice or a map, or the one that a pointer points to
	Keys     []Literal      // of a map
	Fields   []Setting      // of a struct
}
