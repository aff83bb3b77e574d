package notes

import (
	"bytes"
	"crypto/subtle"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Request is one that Auth has let pass.
type Request struct {
	http1.Request
	User string
}

// Auth guards the group. It runs before a large body is read.
//
//loopgen:security bearer
type Auth struct{ tokens map[string]string }

// NewAuth takes each user's token. The parameter becomes Config.Users.
func NewAuth(users map[string]string) Auth { return Auth{users} }

var errUnknown = &http1.Error{Status: 401, Header: []http1.Field{{Name: "WWW-Authenticate", Value: "Bearer"}}}

// OnMessage also sees the requests under /notes that no route takes.
func (a Auth) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (Request, error) {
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
