package generate_test

import (
	"fmt"
	"slices"
)

var messageTypes = []string{"[]byte", "string", "Packet", "*Packet", "map[string][]Op", "struct{ A Time.Duration }"}

// A chain is a pipeline so far, with the types at its end.
type chain struct {
	*project
	handlers []string
	in, out  string
	http     bool
}

// pipeline returns the list of handlers, the last one's type, and what it writes.
// The constructor of the last has the parameters that it must.
func (p *project) pipeline(accepted bool, must []string) (handlers, last, out string) {
	c := &chain{project: p, in: "[]byte", out: "[]byte"}
	c.codec(accepted)
	for range p.IntN(3) {
		c.stage()
	}
	last, ref := p.declare()
	c.events(last)
	routes := c.routes(last)
	p.constructor(last, must, p.available...)
	return list(append(c.handlers, flow("type: "+ref, p.with(), routes))), last, c.out
}

func (c *chain) builtin(entries, in, out string) {
	c.handlers, c.in, c.out = append(c.handlers, flow("codec: "+entries)), in, out
}

func (c *chain) codec(accepted bool) {
	switch n := c.IntN(9); {
	case n == 0:
	case n == 1:
		name, ref := c.declare()
		c.events(name)
		c.in = c.pick(messageTypes...)
		c.method(name, fmt.Sprintf("Decode([]byte, bool) (%s, int, error)", c.in))
		if !c.chance(3) {
			c.out = c.pick(messageTypes...)
			c.method(name, fmt.Sprintf("Encode([]byte, %s) ([]byte, error)", c.out))
		}
		c.constructor(name, nil, c.available...)
		c.handlers = append(c.handlers, flow("type: "+ref, c.with()))
	case n == 2 && accepted:
		c.builtin("resp", "Resp.Command", "Resp.Reply")
	case n == 3 && accepted:
		c.builtin("websocket", "WS.Message", "WS.Message")
		if c.chance(2) {
			c.builtin(c.pick("websocket_text", "websocket_binary"), "[]byte", "[]byte")
		}
	case n <= 5 && accepted:
		c.builtin("http1", "H1.Request", "H1.Response")
		c.http = true
	default:
		c.builtin(c.pick("line", "varint", "length_field, with: {strip: 0}", "delimiter, with: {delimiter: ';'}", "fixed_length, with: {size: 8}"), "[]byte", "[]byte")
		if c.chance(2) {
			c.builtin(c.pick("json", "binary"), "Packet", "Packet")
			c.stageOf(true) // which settles both of its types
		}
	}
}

func (c *chain) conn() string { return "RT.Conn[" + c.out + "]" }

func (c *chain) events(name string) {
	if c.chance(2) {
		return
	}
	for _, event := range c.some("OnOpen(%s) error", "OnIdle(%s, RT.Idle) error", "OnWritable(%s) error", "OnEOF(%s) error",
		"OnShutdown(%s) error", "OnError(%s, error) error", "OnClose(%s, error)") {
		c.method(name, fmt.Sprintf(event, c.conn()))
	}
}

func (c *chain) stage() { c.stageOf(!c.chance(3)) }

func (c *chain) stageOf(takesMessages bool) {
	name, ref := c.declare()
	c.events(name)
	next, accepts := c.pick(messageTypes...), c.pick(messageTypes...)
	if c.http && !c.chance(5) {
		next, accepts = c.pick("H1.Request", "Wrapped", "*Wrapped"), "H1.Response"
	}
	if takesMessages {
		c.method(name, fmt.Sprintf("OnMessage(%s, %s) (%s, error)", c.conn(), c.in, next))
		c.in = next
	}
	if c.chance(2) {
		c.method(name, fmt.Sprintf("OnWrite(%s) (%s, error)", accepts, c.out))
		c.out = accepts
	} else if !takesMessages { // so that it has some part to play
		name, ref = c.declare()
		c.method(name, fmt.Sprintf("OnOpen(%s) error", c.conn()))
	}
	c.constructor(name, nil, c.available...)
	c.handlers = append(c.handlers, flow("type: "+ref, c.with()))
}

// routes gives the last handler its methods for messages.
func (c *chain) routes(name string) string {
	onLoop := fmt.Sprintf("(%s, %s) error", c.conn(), c.in)
	shapes := []string{onLoop, fmt.Sprintf("(Context.Context, %s) (%s, error)", c.in, c.out), fmt.Sprintf("(Context.Context, %s) error", c.in)}
	if c.taken["loop state"] { // which a handler that only blocks cannot have
		shapes = shapes[:1]
	}
	fallback := func() {
		shape, method := c.pick(shapes...), "Serve"
		if shape == onLoop {
			method = "OnMessage"
		}
		c.method(name, method+shape)
	}
	by, keys := c.keys()
	if keys == nil || c.chance(4) {
		fallback()
		return ""
	}
	if c.chance(3) {
		fallback()
	} else if c.chance(2) {
		keys = append(keys, "default")
	}
	if c.http && by == "" && c.out == "H1.Response" && len(shapes) > 1 {
		shapes = append(shapes, "(HTTP.ResponseWriter, *HTTP.Request)", fmt.Sprintf("(Context.Context, %s) ([]Packet, error)", c.in),
			fmt.Sprintf("(Context.Context, %s, *Packet) (Op, error)", c.in), fmt.Sprintf("(Context.Context, %s, map[string]Op) error", c.in))
	} else if c.http && by == "" {
		shapes = shapes[:min(2, len(shapes))]
	}
	var routes []string
	for i, key := range keys {
		method := []string{"Read", "Event", "Socket", "Get", "Put", "Post", "Other"}[i]
		c.method(name, method+c.pick(shapes...))
		routes = append(routes, key+": "+method)
	}
	return by + "routes: " + flow(routes...)
}

// keys returns what the messages can be routed by, if anything.
func (c *chain) keys() (by string, keys []string) {
	switch {
	case c.http && slices.Contains([]string{"H1.Request", "Wrapped", "*Wrapped"}, c.in):
		return "", append(c.some("/", "'GET /a/{id}'", "'POST /a/{id}/{rest...}'", "'example.com/{$}'", `'/"q"'`), c.pick("/b/", "HEAD /b", "example.org/b"))
	case c.in == "Resp.Command":
		return "", append(c.some("get", `"*/"`), "SET")
	case c.in == "Packet" || c.in == "*Packet":
		if c.chance(2) {
			return "route_by: Op, ", append(c.some("OpTwo", "0x10", "'Q'"), "OpOne")
		}
		return "route_by: " + c.pick("Name", "Kind") + ", ", append(c.some(`'a "b"'`, `"default"`, `"\n"`), "größe")
	}
	return "", nil
}
