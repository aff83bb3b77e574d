package spec

// A clientDraft is a client before its keys are checked against each other.
type clientDraft struct {
	Client
	options  block[Client]
	upgrades []block[Upgrade]
}

var clientSection = newSection("a client", []key[clientDraft]{{
	name: "name", required: true,
	doc:   "Unique among listeners and clients.",
	value: bind(nameForm, func(c *clientDraft) *Text { return &c.Name }),
}, {
	name:  "options",
	doc:   "The options of each connection.",
	value: bind(dialSection.form(), func(c *clientDraft) *block[Client] { return &c.options }),
}, {
	name:  "tls",
	doc:   "Connects with TLS.",
	value: bind(tlsForm(clientTLSSection), func(c *clientDraft) **TLS { return &c.TLS }),
}, {
	name:  "replies",
	doc:   "How the requests that the peer sends are answered. Not with `pool`.",
	value: bind(repliesForm, func(c *clientDraft) *Replies { return &c.Replies }),
}, {
	name:  "pool",
	doc:   "Keeps the connections, and matches each reply to the call that asked for it.",
	value: bind(poolForm(), func(c *clientDraft) **Pool { return &c.Pool }),
}, {
	name: "handlers", required: true,
	doc:   "The pipeline of each connection, from the codec to the last handler. With `pool` it has no last handler.",
	value: bind(pipelineForm(), func(c *clientDraft) *[]Handler { return &c.Handlers }),
}, {
	name:  "upgrades",
	doc:   "Other pipelines that a connection can switch to. Not with `pool`.",
	value: bind(listOf(clientUpgradeSection.form()), func(c *clientDraft) *[]block[Upgrade] { return &c.upgrades }),
}}).without("address", "a client has none: your code gives the address to Dial, Call or Do")

func checkClient(r *reader, b block[clientDraft]) Client {
	c, options := b.val.Client, b.val.options
	c.ConnectTimeout, c.Options = options.val.ConnectTimeout, options.val.Options
	c.Vars, c.Options.Vars = options.vars, options.vars
	c.ReadBufferSet = options.has("max_read_buffer")
	r.checkWriteBuffer(c.Options, options.mentions)
	c.Pool = r.pool(b)
	c.Upgrades = r.upgrades(b.val.upgrades, "client", c.TLS, b.mentions)
	c.upgradesLost = !b.sound("upgrades")
	if c.Pool != nil && len(c.Upgrades) > 0 {
		r.Errorf(b.place("upgrades"), "a pool's connections carry calls from the start, so they cannot switch").
			Notef(c.Pool.Pos, "the pool is set here").
			Hintf("remove pool and use a loop.Dialer; or remove upgrades, and for TLS give the client tls")
	}
	return c
}
