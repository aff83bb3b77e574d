package generate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	// Keywords, text that is no identifier, and what the output calls its own parts.
	specNames = strings.Fields(`server config main new core socket pipeline listener dialer group bridge router logger
		threads addr tls admin start done type func go range loop time err s p 2fa my-api größe 日本 a.b x/y "q" */ %d`)
	goNames = strings.Fields(`socket core bridge read write event conn writer pipeline router state locals line codec
		server2 group worker boss addr start run done shutdown p s l h in n err msg next size config ctx route path host
		method segment body cause flags peer last dialer switcher logger größe`)
	packageNames = strings.Fields("handler loop codec time context tls http1 net slog v1 config server program s p err")
)

const here = "./"

// A project is one random spec with its Go package. Each method adds to the code,
// and returns a part of the spec.
type project struct {
	*rand.Rand
	code      strings.Builder
	dir       string // of the package
	output    string
	taken     map[string]bool
	available []string // the parameters that a constructor can have so far
}

func newProject(seed uint64) *project {
	p := &project{Rand: rand.New(rand.NewPCG(seed, 0)), dir: here, output: here, taken: map[string]bool{}}
	name := p.pick(packageNames...)
	if p.chance(2) {
		p.dir, p.output = "./code/"+name, p.pick("generated", "type", "loop", "2fa")
	}
	fmt.Fprintf(&p.code, `package %s

import (
	Context "context"
	Net "net"
	HTTP "net/http"
	IP "net/netip"
	Log "log/slog"
	Time "time"

	H1 "github.com/loopgen/loopgen/runtime/codec/http1"
	Resp "github.com/loopgen/loopgen/runtime/codec/resp"
	WS "github.com/loopgen/loopgen/runtime/codec/websocket"
	RT "github.com/loopgen/loopgen/runtime/loop"
)

var _ func(Context.Context, Net.Addr, HTTP.Handler, IP.Addr, Log.Level, Time.Time, H1.Field, Resp.Reply, WS.Code, RT.Loop)

type Op byte

const OpOne, OpTwo Op = 1, 2

type Packet struct {
	Op   Op
	Name []byte
}

func (Packet) Kind() string                     { return "" }
func (v Packet) Clone() Packet                  { return v }
func (*Packet) UnmarshalBinary([]byte) error    { return nil }
func (Packet) MarshalBinary() ([]byte, error)   { return nil, nil }

type Wrapped struct{ H1.Request }
`, name)
	return p
}

func (p *project) chance(in int) bool          { return p.IntN(in) == 0 }
func (p *project) pick(among ...string) string { return among[p.IntN(len(among))] }

// some keeps each at random.
func (p *project) some(among ...string) []string {
	return slices.DeleteFunc(slices.Clone(among), func(string) bool { return p.chance(2) })
}

func (p *project) maybe(in int, entry func() string) string {
	if p.chance(in) {
		return entry()
	}
	return ""
}

func (p *project) times(least, most int, item func() string) (items []string) {
	for range least + p.IntN(most-least+1) {
		items = append(items, item())
	}
	return items
}

func flow(entries ...string) string {
	return "{" + strings.Join(slices.DeleteFunc(entries, func(e string) bool { return e == "" }), ", ") + "}"
}

func list(items []string) string { return "[" + strings.Join(items, ",\n    ") + "]" }

// fresh returns one of the names, with a number if it has to.
func (p *project) fresh(kind string, among []string) string {
	name := p.pick(among...)
	for p.taken[kind+name] {
		name += "7"
	}
	p.taken[kind+name] = true
	return name
}

func (p *project) name(kind string) string { return "'" + p.fresh(kind, specNames) + "'" }

// declare adds a type, and returns its name in Go and in the spec.
func (p *project) declare() (name, ref string) {
	name = p.fresh("type", goNames)
	if p.dir != here || p.chance(2) {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	if name == "Config" && p.dir == here { // an error, of which there is a scenario
		return p.declare()
	}
	fmt.Fprintf(&p.code, "\ntype %s struct {\n\tLimit int\n\tWait Time.Duration\n\tTags []string\n}\n", name)
	return name, p.dir + "." + name
}

func (p *project) method(receiver, signature string) {
	fmt.Fprintf(&p.code, "func (%s%s) %s { panic(0) }\n", p.pick("", "*"), receiver, signature)
}

func (p *project) constructor(name string, must []string, may ...string) {
	if len(must) == 0 && p.chance(3) {
		return
	}
	params := slices.Concat(must, p.some(may...), p.some("logger *Log.Logger", "db *Packet", "s map[string]Op", "err Net.Addr", "config int"))
	fmt.Fprintf(&p.code, "func New%s(%s) %s { panic(0) }\n", strings.ToUpper(name[:1])+name[1:], strings.Join(params, ", "),
		fmt.Sprintf(p.pick("%s", "*%s", "(%s, error)", "(*%s, error)"), name))
}

func (p *project) with() string {
	return p.maybe(3, func() string { return "with: " + flow(p.some("limit: 4k", "wait: 90s", "tags: [a, '*/']")...) })
}

// helper is a type that the server has one of.
func (p *project) helper(methods ...string) string {
	name, ref := p.declare()
	for _, m := range methods {
		p.method(name, m)
	}
	p.constructor(name, nil, p.available...)
	return ref
}

func (p *project) spec() string {
	var state, groups, groupNames []string
	addState := func(scope string) {
		state = append(state, p.times(0, 2, func() string { return p.state(scope) })...)
	}
	addState("server")
	for range p.IntN(3) {
		groupNames = append(groupNames, p.name("group"))
	}
	for _, name := range append(p.some("boss", "worker"), groupNames...) {
		groups = append(groups, name+": "+p.group(name))
	}
	acceptors := p.times(3, 3, func() string {
		return p.maybe(3, func() string {
			return "acceptor: " + p.helper(append(p.some("OnListen(Net.Addr) error", "OnClose(error)"), "OnAccept(Net.Addr) error")...)
		})
	})
	p.available = append(p.available, "_ RT.Loop")
	addState("loop")
	addState("connection")
	clients := p.times(0, 2, p.client)
	var listeners []string
	for i := range max(p.IntN(4), 1-len(clients)) {
		listeners = append(listeners, p.listener(groupNames, acceptors[i]))
	}
	var admin string
	if !p.taken["pipelineadmin"] { // both would be AdminAddr, which is an error
		admin = p.pick("", "", "admin: {}", "admin: {address: 0, pprof: true}")
	}
	p.Shuffle(len(state), func(i, j int) { state[i], state[j] = state[j], state[i] })
	return strings.Join([]string{
		"version: 1", "name: " + p.name("server"), "groups: " + flow(groups...), "state: " + list(state),
		"listeners: " + list(listeners), "clients: " + list(clients),
		admin,
		p.maybe(3, func() string { return "shutdown: {quiet_period: 1s}\nblocking: {workers: 2}" }),
		"output: " + p.output,
	}, "\n") + "\n"
}

func (p *project) state(scope string) string {
	name, ref := p.declare()
	p.constructor(name, nil, p.available...)
	p.available = append(p.available, "_ *"+name)
	if scope == "loop" {
		p.available = append(p.available, "_ RT.Each["+name+"]")
		p.taken["loop state"] = true
	} else if scope == "server" && p.chance(2) {
		p.method(name, "Run(Context.Context) error")
	}
	return flow("type: "+ref, "scope: "+scope, p.with())
}

func (p *project) group(name string) string {
	if name == "boss" && p.chance(3) {
		return "{threads: 0}"
	}
	chooser := p.pick("auto", "round_robin", "least_connections", "source_hash", "")
	if chooser == "" {
		chooser = p.helper("Choose(*RT.Group, IP.AddrPort) int")
	}
	rejection := p.pick("fail", "back_off", "{retries: 2}", "")
	if rejection == "" {
		rejection = p.helper("Reject(RT.Loop, func()) error")
	}
	return flow(append(p.some("io_ratio: 70", "select: spin", "os_thread: {cpus: [0]}", "max_pending_tasks: 9"),
		"threads: "+p.pick("1", "3", "4", "auto", "2*cpu"), "chooser: "+chooser, "rejection: "+rejection)...)
}

func (p *project) options() string {
	return flow(p.some("read_idle: 1m", "linger: 0", "write_watermarks: [1k, 2k]", "pause_on_unwritable: no", "close_timeout: 1s")...)
}

func (p *project) tls() string {
	return p.maybe(3, func() string { return "tls: " + p.pick("true", "{cert: a, key: b, alpn: h2}", "{min_version: 1.3}") })
}

func (p *project) client() string {
	handlers, last, out := p.pipeline(false, nil)
	p.available = append(p.available, fmt.Sprintf("_ RT.Dialer[%s%s, %s]", p.pick("", "*"), last, out))
	return flow("name: "+p.name("pipeline"), "options: "+p.options(), p.tls(), "handlers: "+handlers)
}

func (p *project) listener(groups []string, acceptor string) string {
	entries := []string{"name: " + p.name("pipeline"), "group: " + p.pick(append(groups, "worker")...)}
	if p.chance(5) {
		handlers, _, _ := p.pipeline(false, nil)
		return flow(append(entries, "address: 'udp://:0'", "handlers: "+handlers, "options: "+flow(p.some("reuse_port: yes")...))...)
	}
	var switchers []string
	upgrades := p.times(0, 2*p.IntN(2), func() string {
		handlers, last, _ := p.pipeline(true, nil)
		switchers = append(switchers, fmt.Sprintf("_ RT.Switcher[%s%s]", p.pick("", "*"), last))
		return flow("name: "+p.name("upgrade"), "handlers: "+handlers)
	})
	handlers, _, _ := p.pipeline(true, switchers)
	return flow(append(entries, "address: 0", acceptor, p.tls(), "child_options: "+p.options(),
		p.pick("", "boss: none", "options: {reuse_port: yes}", "options: {max_connections: 5}", "boss: "+p.pick(append(groups, "boss")...)),
		p.maybe(5, func() string { return "proxy_protocol: {trusted: [10.0.0.0/8]}" }),
		"upgrades: "+list(upgrades), "handlers: "+handlers)...)
}
