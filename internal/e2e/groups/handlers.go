// Package groups is a server with groups of HTTP routes, and its tests.
package groups

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

//go:generate go tool loopgen generate

// A Conn takes responses.
type Conn = loop.Conn[http1.Response]

// Hooks are what a test sees of the handlers, and gives them.
type Hooks struct {
	Note   func(event string)
	Verify func(context.Context) error // for Bearer to await, if a request asks
	Conn   func(Conn)
}

// Trunk is a stage of every route.
type Trunk struct{ hooks *Hooks }

// NewTrunk is given the test's hooks, as are the other constructors.
func NewTrunk(hooks *Hooks) *Trunk { return &Trunk{hooks} }

// OnError notes the error, as do the others.
func (t *Trunk) OnError(_ Conn, err error) error { t.hooks.Note("trunk"); return err }

// A Request has a user.
type Request struct {
	http1.Request
	User string
}

type userKey struct{}

// Context gives the user to the routes that block.
func (r Request) Context(parent context.Context) context.Context {
	return context.WithValue(parent, userKey{}, r.User)
}

// Bearer takes the Authorization field for the user.
type Bearer struct {
	hooks    *Hooks
	verified bool
}

// NewBearer returns one.
func NewBearer(hooks *Hooks) *Bearer { return &Bearer{hooks: hooks} }

// OnMessage can be asked to await, and to read the body.
func (b *Bearer) OnMessage(c Conn, r http1.Request) (Request, error) {
	switch user := r.Header("Authorization"); {
	case user == nil:
		return Request{}, &http1.Error{Status: 401}
	case r.Header("Verify") != nil && !b.verified:
		return Request{}, c.Await(b.hooks.Verify, func(_ Conn, err error) error { b.verified = err == nil; return err })
	case r.Header("Signed") != nil && r.BodyPending():
		return Request{}, http1.NeedBody
	default:
		b.verified = false
		return Request{r, string(user)}, nil
	}
}

// OnError notes the error.
func (b *Bearer) OnError(_ Conn, err error) error { b.hooks.Note("bearer"); return err }

// An Elevated is a request of root's.
type Elevated struct{ Request }

// Admin lets only root pass.
type Admin struct{}

// OnMessage carries the request a level deeper.
func (Admin) OnMessage(_ Conn, r Request) (Elevated, error) {
	if r.User != "root" {
		return Elevated{}, &http1.Error{Status: 403}
	}
	return Elevated{r}, nil
}

// Stamp knows nothing of users, and adds its name to each response.
type Stamp struct{ Name string }

// OnMessage passes on a copy.
func (Stamp) OnMessage(_ Conn, r http1.Request) (http1.Request, error) { return r.Clone(), nil }

// OnWrite adds the field.
func (s Stamp) OnWrite(r http1.Response) (http1.Response, error) {
	r.Header = append(r.Header[:len(r.Header):len(r.Header)], http1.Field{Name: "Stamp", Value: s.Name})
	return r, nil
}

// Tenant reads a wildcard of its group's prefix.
type Tenant struct{}

// OnMessage refuses one tenant.
func (Tenant) OnMessage(_ Conn, r http1.Request) (http1.Request, error) {
	if string(r.PathValue("tenant")) == "closed" {
		return r, &http1.Error{Status: 410}
	}
	return r, nil
}

// Keyed is middleware that wants a field.
func Keyed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Key") == "" {
			http.Error(w, "no key", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Root is the last handler.
type Root struct{ hooks *Hooks }

// NewRoot returns one.
func NewRoot(hooks *Hooks) *Root { return &Root{hooks} }

// Ping takes the plain request, wherever it is routed.
func (*Root) Ping(c Conn, _ http1.Request) error { return c.Write(http1.Text(200, "pong")) }

// File answers with the path that it would serve.
func (*Root) File(c Conn, r http1.Request) error {
	return c.Write(http1.Text(200, string(r.PathValue("path"))))
}

// Missing is a group's default.
func (*Root) Missing(c Conn, r http1.Request) error {
	return c.Write(http1.Text(404, "not at "+string(r.PathValue("tenant"))))
}

// OnError notes the error.
func (h *Root) OnError(_ Conn, err error) error { h.hooks.Note("root"); return err }

// Orders is the type of a group.
type Orders struct {
	Name  string
	hooks *Hooks
}

// NewOrders returns one.
func NewOrders(hooks *Hooks) *Orders { return &Orders{hooks: hooks} }

// OnOpen shows the test its Conn, as do Hold and OnClose.
func (o *Orders) OnOpen(c Conn) error { o.hooks.Conn(c); return nil }

// OnClose is the last call.
func (o *Orders) OnClose(c Conn, _ error) { o.hooks.Conn(c) }

// OnError notes the error.
func (o *Orders) OnError(_ Conn, err error) error { o.hooks.Note(o.Name); return err }

// Create answers with the length of the body.
func (o *Orders) Create(c Conn, r Request) error {
	o.hooks.Note("create")
	return c.Write(http1.Text(201, strconv.Itoa(len(r.Body()))))
}

// Get is a typed route.
func (o *Orders) Get(ctx context.Context, r http1.Request) (string, error) {
	return fmt.Sprint(o.Name, " ", string(r.PathValue("id")), " for ", ctx.Value(userKey{})), nil
}

// Delete takes what the route's own stage yields.
func (*Orders) Delete(c Conn, r Elevated) error {
	return c.Write(http1.Text(200, "deleted by "+r.User))
}

// Hold never answers.
func (o *Orders) Hold(c Conn, _ Request) error { o.hooks.Conn(c); return nil }

// Owe never answers either.
func (*Orders) Owe(loop.Reply[http1.Response], Request) error { return nil } //loopgen:ignore

// Block waits for its context, and does not say that this is why it fails.
func (o *Orders) Block(ctx context.Context, _ Request) error {
	<-ctx.Done()
	o.hooks.Note(ctx.Err().Error())
	return errors.New("the statement was canceled")
}

// Stream never ends its response.
func (*Orders) Stream(c Conn, _ Request) error {
	return c.Write(http1.Response{Part: http1.First, Body: []byte("some")})
}

// Fail fails.
func (*Orders) Fail(Conn, Request) error { return &http1.Error{Status: 409} }
