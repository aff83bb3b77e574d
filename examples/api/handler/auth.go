package handler

import (
	"bytes"
	"crypto/subtle"
	"strings"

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

// Auth guards the notes. It runs before a large body is read.
type Auth struct{ tokens map[string]string }

// NewAuth takes each user's token. The parameter becomes Config.Users.
func NewAuth(users map[string]string) Auth { return Auth{users} }

var errUnknown = &http1.Error{Status: 401, Header: []http1.Field{{Name: "WWW-Authenticate", Value: "Bearer"}}}

// OnMessage goes by the pattern, which no spelling of the path can get around.
func (a Auth) OnMessage(_ Conn, r http1.Request) (Request, error) {
	if !strings.Contains(r.Pattern(), " /notes") {
		return Request{Request: r}, nil
	}
	if scheme, token, _ := bytes.Cut(r.Header("Authorization"), []byte(" ")); bytes.EqualFold(scheme, []byte("Bearer")) {
		for user, want := range a.tokens {
			if subtle.ConstantTimeCompare(token, []byte(want)) == 1 {
				return Request{r, user}, nil
			}
		}
	}
	return Request{}, errUnknown
}
