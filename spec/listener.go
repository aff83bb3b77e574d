package spec

import "slices"

// A listenerDraft is a listener before its groups and its name are settled.
type listenerDraft struct {
	name, group, boss Text
	address           address
	options           block[ListenOptions]
	childOptions      block[ConnOptions]
	proxy             block[ProxyProtocol]
	tls               *TLS
	acceptor          *TypeRef
	replies           block[Replies]
	handlers          []Handler
	upgrades          []block[Upgrade]
}

var listenerSection = newSection("a listener", []key[listenerDraft]{{
	name:  "name",
	doc:   "Unique among listeners and clients. Required if there are several listeners; a lone one takes the spec's name.",
	value: bind(nameForm, func(l *listenerDraft) *Text { return &l.name }),
}, {
	name: "address", required: true,
	doc:   "Where to listen, as in `tcp://127.0.0.1:9000`, `udp://:8125` or `unix:///run/app.sock`. With `none`, or `udp://none`, the program binds it while the server runs.",
	value: bind(addressForm, func(l *listenerDraft) *address { return &l.address }),
}, {
	name: "group", def: workerGroup,
	doc:   "The group that serves the connections.",
	value: bind(nameForm, func(l *listenerDraft) *Text { return &l.group }),
}, {
	name: "boss", def: bossGroup,
	doc:   "The group that accepts. With `none`, or the same group as `group`, that group accepts for itself. There is no boss for udp or with `reuse_port`.",
	value: bind(nameForm, func(l *listenerDraft) *Text { return &l.boss }),
}, {
	name:  "options",
	doc:   "The options of the listening socket.",
	value: bind(listenSection.form(), func(l *listenerDraft) *block[ListenOptions] { return &l.options }),
}, {
	name:  "child_options",
	doc:   "The options of each connection, or of a udp socket.",
	value: bind(childSection.form(), func(l *listenerDraft) *block[ConnOptions] { return &l.childOptions }),
}, {
	name: "proxy_protocol", notOn: notUDP,
	doc:   "Takes each client's address from the PROXY header that a load balancer sends first.",
	value: bind(proxyForm(), func(l *listenerDraft) *block[ProxyProtocol] { return &l.proxy }),
}, {
	name: "tls", notOn: notUDP,
	doc:   "Serves TLS. With no `cert`, the certificate must come from the generated `Config`.",
	value: bind(tlsForm(listenerTLSSection), func(l *listenerDraft) **TLS { return &l.tls }),
}, {
	name: "acceptor", notOn: notUDP,
	doc:   "A type that sees the listener open and close, and may refuse each connection.",
	value: bind(typeForm, func(l *listenerDraft) **TypeRef { return &l.acceptor }),
}, {
	name:  "replies",
	doc:   "How the requests that `handlers` take are answered. An upgrade has its own.",
	value: bind(repliesSection.form(), func(l *listenerDraft) *block[Replies] { return &l.replies }),
}, {
	name: "handlers", required: true,
	doc:   "The pipeline of each connection, from the codec to the last handler.",
	value: bind(pipelineForm(), func(l *listenerDraft) *[]Handler { return &l.handlers }),
}, {
	name: "upgrades", notOn: notUDP,
	doc:   "Other pipelines that a connection can switch to.",
	value: bind(listOf(listenerUpgradeSection.form()), func(l *listenerDraft) *[]block[Upgrade] { return &l.upgrades }),
}})

// listener applies the rules and defaults that depend on the network.
func (r *reader) listener(b block[listenerDraft]) Listener {
	d := b.val
	l := Listener{
		Vars:         b.vars,
		Name:         d.name,
		Network:      d.address.network,
		Address:      d.address.text,
		Options:      d.options.val,
		ChildOptions: d.childOptions.val,
		Proxy:        r.proxyProtocol(d.proxy, d.address),
		TLS:          d.tls,
		Acceptor:     d.acceptor,
		Replies:      r.listenerReplies(d.replies, d.address),
		Handlers:     d.handlers,
		Upgrades:     r.upgrades(d.upgrades, "listener", d.tls, b.mentions),
	}
	r.checkMode(d.options, d.address)
	r.checkWriteBuffer(l.ChildOptions, d.childOptions.mentions)
	r.checkNetwork(listenerSection.outline, b.mentions, d.address)
	r.checkNetwork(listenSection.outline, d.options.mentions, d.address)
	r.checkNetwork(childSection.outline, d.childOptions.mentions, d.address)

	mayBeTCP := d.address.variable != nil && slices.Contains(d.address.variable.Parser.Words, tcp)
	if family(l.Network) != tcp && !mayBeTCP {
		l.ChildOptions.NoDelay, l.ChildOptions.KeepAlive = false, 0
	} else if !d.options.has("reuse_address") {
		l.Options.ReuseAddress = true
	}
	return l
}
