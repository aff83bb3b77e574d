// Package auth has the stages that guard the orders.
package auth

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Keys knows the user of each key. It never changes, so it needs no lock.
type Keys struct {
	users map[[sha256.Size]byte]string // by hash, so that the time of a lookup tells nothing of a key
}

// NewKeys takes USER=KEY pairs, with commas between them.
func NewKeys(list string) (*Keys, error) {
	k := &Keys{map[[sha256.Size]byte]string{}}
	for pair := range strings.SplitSeq(list, ",") {
		user, key, _ := strings.Cut(pair, "=")
		user, key = strings.TrimSpace(user), strings.TrimSpace(key)
		hash := sha256.Sum256([]byte(key))
		if user == "" || key == "" || k.users[hash] != "" {
			return nil, errors.New("API_KEYS must be USER=KEY,USER=KEY and so on, with no key twice")
		}
		k.users[hash] = user
	}
	return k, nil
}

// A Request is one that Bearer has let pass. A route that takes it cannot be left unguarded.
type Request struct {
	http1.Request
	User string
}

// Bearer wants a known key in the Authorization field.
//
//loopgen:security bearer
type Bearer struct{ keys *Keys }

// NewBearer is called for each connection.
func NewBearer(keys *Keys) Bearer { return Bearer{keys} }

var errUnknown = &http1.Error{Status: 401, Header: []http1.Field{{Name: "WWW-Authenticate", Value: "Bearer"}}}

// OnMessage runs on the loop, before a large body is read.
func (b Bearer) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (Request, error) {
	scheme, key, _ := bytes.Cut(r.Header("Authorization"), []byte(" "))
	user := b.keys.users[sha256.Sum256(bytes.TrimSpace(key))]
	if user == "" || !bytes.EqualFold(scheme, []byte("Bearer")) {
		return Request{}, errUnknown
	}
	return Request{r, user}, nil
}

// Admin lets only the user admin pass.
type Admin struct{}

// OnMessage takes what Bearer yields, so it cannot be listed without that.
func (Admin) OnMessage(_ loop.Conn[http1.Response], r Request) (Request, error) {
	if r.User != "admin" {
		return r, &http1.Error{Status: 403, Message: "only admin may do that"}
	}
	return r, nil
}
