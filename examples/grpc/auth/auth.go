// Package auth guards gRPC calls and HTTP requests with one stage.
package auth

import (
	"context"
	"crypto/subtle"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Bearer sees a call as a request whose fields are its metadata.
//
//loopgen:security bearer
type Bearer struct{ tokens map[string]string }

// NewBearer takes each user's token. The parameter becomes Config.Users.
func NewBearer(users map[string]string) Bearer { return Bearer{users} }

// OnMessage refuses with a 401, which a gRPC client gets as UNAUTHENTICATED.
func (b Bearer) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (Request, error) {
	for user, token := range b.tokens {
		if token != "" && subtle.ConstantTimeCompare(r.Header("Authorization"), []byte("Bearer "+token)) == 1 {
			return Request{r, user}, nil
		}
	}
	return Request{}, &http1.Error{Status: 401, Header: []http1.Field{{Name: "WWW-Authenticate", Value: "Bearer"}}}
}

// A Request is one that Bearer has let pass.
type Request struct {
	http1.Request
	user string
}

type userKey struct{}

// Context adds to the context that a service's method is given.
func (r Request) Context(parent context.Context) context.Context {
	return context.WithValue(parent, userKey{}, r.user)
}

// User returns who made the call.
func User(ctx context.Context) string {
	user, _ := ctx.Value(userKey{}).(string)
	return user
}
