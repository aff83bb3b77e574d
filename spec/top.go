package spec

import "time"

// A draft is a spec before its parts are checked against each other.
type draft struct {
	Spec
	listeners []block[listenerDraft]
	admin     *adminDraft
}

var topLevel = newSection("the top level", []key[draft]{{
	name: "version", required: true,
	doc:   "The version of this format.",
	value: bindFunc(versionForm, func(*draft, int) {}),
}, {
	name: "name", required: true,
	doc:   "The server's name.",
	value: bind(nameForm, func(d *draft) *Text { return &d.Name }),
}, {
	name: "output", def: ".",
	doc:   "The directory of the generated package, relative to the spec.",
	value: bind(directoryForm, func(d *draft) *Text { return &d.Output }),
}, {
	name:  "groups",
	doc:   "Groups of event loops. `boss` and `worker` need no entry.",
	value: bind(groupsForm, func(d *draft) *[]Group { return &d.Groups }),
}, {
	name:  "blocking",
	doc:   "The pool that runs blocking work off the loops.",
	value: bindFunc(blockingSection.form(), func(d *draft, b block[Blocking]) { d.Blocking = b.val }),
}, {
	name:  "max_buffered",
	doc:   "The most input and output that the server holds for all its peers together. By default it is a quarter of the least of `GOMEMLIMIT`, the container's limit and the machine's memory.",
	value: bind(memorySize(), func(d *draft) *int { return &d.MaxBuffered }),
}, {
	name:  "state",
	doc:   "Values that constructors can ask for by type.",
	value: bind(listOf(checked(stateSection, valueOf)), func(d *draft) *[]State { return &d.State }),
}, {
	name:  "protocols",
	doc:   "Binary protocols, for each of which the generator writes a package with a codec.",
	value: bind(listOf(checked(protocolSection, checkProtocol)), func(d *draft) *[]Protocol { return &d.Protocols }),
}, {
	name:  "listeners",
	doc:   "The sockets that the server binds. A spec needs at least one listener, client or protocol.",
	value: bind(listOf(listenerSection.form()), func(d *draft) *[]block[listenerDraft] { return &d.listeners }),
}, {
	name:  "clients",
	doc:   "The pipelines of connections that the program dials.",
	value: bind(listOf(checked(clientSection, checkClient)), func(d *draft) *[]Client { return &d.Clients }),
}, {
	name:  "shutdown",
	doc:   "The bounds of a graceful stop.",
	value: bind(checked(shutdownSection, checkShutdown), func(d *draft) *Shutdown { return &d.Shutdown }),
}, {
	name:  "admin",
	doc:   "Health checks, metrics and the stall detector.",
	value: bind(adminForm(), func(d *draft) **adminDraft { return &d.admin }),
}})

var blockingSection = newSection("blocking", []key[Blocking]{{
	name: "workers", def: "256",
	doc:   "The most pieces of work that run at once.",
	value: bind(count(1), func(b *Blocking) *int { return &b.Workers }),
}, {
	name: "queue", def: "4096",
	doc:   "The most that may wait for a worker. Past it an Await is refused, an HTTP route answers 503, and any other connection waits.",
	value: bind(count(1), func(b *Blocking) *int { return &b.Queue }),
}, {
	name: "net_http", def: "4096",
	doc:   "The most net/http routes that run at once, apart from the pool. More are answered with 503.",
	value: bind(count(1), func(b *Blocking) *int { return &b.NetHTTP }),
}})

var stateSection = newSection("a state entry", stateKeys)

var stateKeys = []key[State]{{
	name: "type", required: true,
	doc:   "The Go type of the value.",
	value: bindFunc(typeForm, func(s *State, ref *TypeRef) { s.Type = *ref }),
}, {
	name: "scope", required: true,
	doc:   "Whether there is one value for each connection, one for each loop, or one in all.",
	value: bind(oneOf(ScopeConnection, ScopeLoop, ScopeServer), func(s *State) *Scope { return &s.Scope }),
}, {
	name:  "with",
	doc:   "Values for the type's exported fields, as for a handler.",
	value: bind(withForm, func(s *State) *[]Entry { return &s.With }),
}, {
	name:  "ready",
	doc:   "Whether `/readyz` asks the type's `Ready`. By default it does if the type has one.",
	value: bindFunc(boolean, func(s *State, on bool) { s.Ready = &on }),
}, {
	name:  "close",
	doc:   "Whether the server calls the type's `Close`. By default it does if the type has one, unless that is promoted from something that its constructor was given.",
	value: bindFunc(boolean, func(s *State, on bool) { s.Close = &on }),
}}

var shutdownSection = newSection("shutdown", []key[Shutdown]{{
	name: "drain_delay", def: "0s",
	doc:   "How long the server goes on accepting and serving after it is asked to stop, with `/readyz` failing, so that load balancers turn away from it first.",
	value: bind(duration, func(s *Shutdown) *time.Duration { return &s.DrainDelay }),
}, {
	name: "quiet_period", def: "0s",
	doc:   "How long the loops must have had no task before they stop. At most `timeout`.",
	value: bind(duration, func(s *Shutdown) *time.Duration { return &s.QuietPeriod }),
}, {
	name: "timeout", def: "15s",
	doc:   "The longest that a graceful stop may take, from the end of `drain_delay`.",
	value: bind(timeout, func(s *Shutdown) *time.Duration { return &s.Timeout }),
}})

var versionForm = single(shape{kind: "`1`", example: "1", schema: integerSchema(version, version)}, func(v Value) (int, error) {
	if n, err := v.Int(); err != nil || n != version {
		return 0, v.expected("1")
	}
	return version, nil
})

func valueOf[T any](_ *reader, b block[T]) T { return b.val }

func checkShutdown(r *reader, b block[Shutdown]) Shutdown {
	s := b.val
	quiet, limit := b.vars.Term("quiet_period", 0, int64(s.QuietPeriod)), b.vars.Term("timeout", 0, int64(s.Timeout))
	if b.sound("timeout") && !r.atMost(quiet, limit, "quiet_period must be at most timeout") {
		r.Errorf(b.keys["quiet_period"].value, "quiet_period, %v, is longer than timeout, %v", s.QuietPeriod, s.Timeout).
			Hintf("set a shorter quiet_period, or a longer timeout")
	}
	return b.val
}
