package handler

import (
	"bytes"
	"crypto/subtle"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Conn is a connection that takes responses.
type Conn = loop.Conn[http1.Response]

// A Request is one that Auth has let pass.
type Request struct {
	http1.Request
	User string // empty on a public route
}

// Auth guards all but the public routes. It runs before a large body is read.
type Auth struct{ tokens map[string]string }

// NewAuth takes each user's token. The parameter becomes Config.Users.
func NewAuth(users map[string]string) Auth { return Auth{users} }

var errUnknown = &http1.Error{Status: 401, Header: []http1.Field{{Name: "WWW-Authenticate", Value: "Bearer"}}}

// OnMessage lists what is public, so a new or renamed route needs a user until it is
// listed, as does a request that no route takes.
func (a Auth) OnMessage(_ Conn, r http1.Request) (Request, error) {
	switch r.Pattern() {
	case "GET /{$}", "GET /plaintext", "GET /json", "POST /echo", "GET /download", "GET /ws":
		return Request{Request: r}, nil
	}
	scheme, token, _ := bytes.Cut(r.Header("Authorization"), []byte(" "))
	if bytes.EqualFold(scheme, []byte("Bearer")) && len(token) > 0 {
		for user, want := range a.tokens {
			if subtle.ConstantTimeCompare(token, []byte(want)) == 1 {
				return Request{r, user}, nil
			}
		}
	}
	return Request{}, errUnknown
}
