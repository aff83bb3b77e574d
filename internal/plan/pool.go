package plan

import (
	"go/types"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Pool is what a client with a pool: has beyond its pipeline.
type Pool struct {
	spec.Pool
	Req, Rep types.Type // what the pipeline accepts, and what it yields
	ID       *ID        // nil if replies are matched by their order
	Copy     *Copy      // of a reply, for Do; nil if it shares no memory
}

// An ID is the field by which a reply is matched to its request.
type ID struct {
	Request, Reply *types.Var
	Bits           int // both fields hold any number of that many bits
}

// poolHandler is the last handler of a pool's pipeline, which the runtime makes.
func poolHandler(pool *spec.Pool) spec.Handler {
	return spec.Handler{Type: &spec.TypeRef{Package: gotype.Pool, Name: "Link", Pos: pool.Pos}}
}

// poolLabel stands for that handler, whose name would mean nothing to a user.
const poolLabel = "the pool"

func (b *builder) pooledClient(c spec.Client) *Client {
	client := &Client{Client: c, Method: b.exportedName(c.Name, "Pool")}
	at := placement{name: c.Name.Value, lastGiven: true, pooled: true, asked: b.askedOf(c)}
	client.Pipeline = b.pipeline(append(slices.Clone(c.Handlers), poolHandler(c.Pool)), at)
	if client.Pipeline == nil {
		return client
	}
	client.Pipeline.Pooled = true
	last := client.Pipeline.Last()
	client.Pool = &Pool{Pool: *c.Pool, Req: last.Writer.Type, Rep: last.In}
	if c.Pool.Match.Value != "" {
		client.Pool.ID = b.matchID(client.Pool)
	}
	client.Pool.Copy = b.replyCopy(client)
	return client
}

// checkNotLast refuses what is written as a last handler, since the pool is that.
// It reports whether d is none.
func (d *Draft) checkNotLast() bool {
	m := d.methods
	f := m.byName["OnMessage"]
	endsMessages := f != nil && (shape.Last.Fits(f) || shape.Replying.Fits(f))
	if !endsMessages && !m.has("Serve") && !d.Entry.HasRoutes() {
		return true
	}
	m.errs.Errorf(m.pos, "%s is a last handler, but a client with a pool has none: each reply goes to its caller", d.Label).
		Hintf("remove it and take a loop.Pool in a constructor, or remove pool to dial with a loop.Dialer")
	return false
}

// checkPoolFramed makes sure that a reply is never whatever one read has brought.
func (b *builder) checkPoolFramed(c *Client) {
	first := c.Pipeline.Handlers[0]
	switch {
	case first.Decodes:
	case c.TLS == nil && c.Pool.Match.Value != "": // it may be for UDP, which only a call can tell
		c.Unframed = first.Label
	default:
		b.errs.Errorf(first.Pos(), "client %s has a pool but no codec, so nothing says where a reply ends", c.Name.Value).
			Hintf("begin the handlers with a codec, such as - codec: line or - codec: length_field; only UDP, which takes a match field, needs none")
	}
}

// matchID returns nil after an error.
func (b *builder) matchID(pool *Pool) *ID {
	request := b.idField(pool.Match, "request", pool.Req)
	if request.Var == nil {
		return nil
	}
	reply := b.idField(pool.Match, "reply", pool.Rep)
	if reply.Var == nil {
		return nil
	}
	b.checkType(pool.Match.Pos, request.Type())
	return &ID{Request: request.Var, Reply: reply.Var, Bits: min(idBits(request), idBits(reply))}
}

// idField returns the field of a message that match names, or none after an error.
func (b *builder) idField(match spec.Text, role string, message types.Type) field {
	elem, _ := gotype.Deref(message)
	fields := map[string]field{}
	for _, f := range fieldsOf(elem) {
		fields[f.Name()] = f
	}
	names := slices.Sorted(maps.Keys(fields))
	id := fields[match.Value]
	if i := slices.IndexFunc(names, func(n string) bool { return spec.Fold(n) == spec.Fold(match.Value) }); i >= 0 && id.Var == nil {
		id = fields[names[i]]
	}
	if id.Var == nil {
		b.errs.Errorf(match.Pos, "the %s, %s, has no field %s to match by", role, gotype.String(message), match.Value).
			Hintf("name an exported integer field of both messages that is not behind an embedded pointer, or write match: order").
			Suggest(match.Value, nearest(match.Value, append(names, "order")))
		return field{}
	}
	if basic, ok := id.Type().Underlying().(*types.Basic); !ok || basic.Info()&types.IsInteger == 0 {
		b.errs.Errorf(match.Pos, "cannot match by %s of %s, which is %s", id.Name(), gotype.String(message), gotype.String(id.Type())).
			Notef(b.position(id.Pos()), "%s is declared here", id.Name()).
			Hintf("the pool numbers the requests, so make it an integer such as uint32")
		return field{}
	}
	if least, _ := id.bound("min"); least > 1 || idBits(id) == 0 {
		b.errs.Errorf(match.Pos, "cannot match by %s of %s, which cannot be 1", id.Name(), gotype.String(message)).
			Hintf("the pool numbers the requests from 1, so change its min or its max")
		return field{}
	}
	return id
}

// bound returns the value of a field's rule min or max, if that is a number from 0 up.
func (f field) bound(word string) (uint64, bool) {
	for _, rule := range f.rules {
		if text, ok := strings.CutPrefix(rule, word+"="); ok {
			n, err := strconv.ParseUint(text, 0, 64)
			return n, err == nil
		}
	}
	return 0, false
}

// idBits is the width of the numbers from 0 up that f holds on every platform.
func idBits(f field) int {
	width := 8 * int(types.SizesFor("gc", "386").Sizeof(f.Type()))
	if basic, ok := f.Type().Underlying().(*types.Basic); ok && basic.Info()&types.IsUnsigned == 0 {
		width--
	}
	if most, ok := f.bound("max"); ok && most+1 != 0 {
		return min(width, bits.Len64(most+1)-1)
	}
	return width
}

// replyCopy plans how Do comes by a reply that its caller owns.
func (b *builder) replyCopy(c *Client) *Copy {
	var source *Handler // of the replies
	for _, h := range c.Pipeline.Handlers {
		if h.Stage {
			source = h
		}
	}
	if source != nil && source.traits("OnMessage").Copies {
		return nil
	}
	copier := copier{output: &b.output}
	planned := copier.plan(c.Pool.Rep, nil)
	if copier.obstacle == nil {
		return planned
	}
	if c.Pipeline.borrowsInput() {
		b.refuseUncopied(c, copier.obstacle)
	}
	return nil
}

func (b *builder) refuseUncopied(c *Client, o *obstacle) {
	reply := gotype.String(c.Pool.Rep)
	d := b.errs.Errorf(c.Pool.Pos, "the reply, %s, may point into the input, and Do has no way to copy it for its caller", reply).
		Hintf("give it a method Clone() %s, or add a stage that turns it into a type with one", reply)
	if o.field != nil {
		d.Notef(b.position(o.field.Pos()), "%s %s", o.field.Name(), o.why)
	}
}
