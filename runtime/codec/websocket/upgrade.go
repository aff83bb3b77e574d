package websocket

import (
	"bytes"
	"crypto/fips140"
	"crypto/sha1"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/internal/wscompress"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Options are the server's side of a handshake.
type Options struct {
	// Origins are the other sites whose pages may connect, such as
	// "https://app.example.com". One * in each stands for any text, as in
	// "https://*.example.com", "http://localhost:*" or "*"; "file://" is an origin too.
	// A browser sends its cookies with the handshake, so such a page acts as the user.
	// An entry that can never match fails [Upgrade].
	Origins []string
	// Subprotocols are those that the server speaks, the best first.
	Subprotocols []string
	// Header is more fields for the response, such as Set-Cookie.
	Header []http1.Field
	// Compression is used if the client offers it: deflate.PerMessage{}, or nil for none.
	Compression Compression
}

const extensions = "Sec-WebSocket-Extensions"

var (
	errNotUpgrade = &http1.Error{Status: 426, Message: "this is a WebSocket endpoint", Header: required}
	errVersion    = &http1.Error{Status: 426, Message: "the WebSocket version must be 13", Header: required}
	errMethod     = &http1.Error{Status: 400, Message: "a WebSocket handshake must be a GET in HTTP/1.1"}
	errBody       = &http1.Error{Status: 400, Message: "a WebSocket handshake cannot have a body"}
	errKey        = &http1.Error{Status: 400, Message: "a WebSocket handshake needs one Sec-WebSocket-Key, of 16 bytes in base64"}
	errOrigin     = &http1.Error{Status: 403, Message: "pages of that Origin may not connect"}

	required = []http1.Field{
		{Name: "Upgrade", Value: "websocket"},
		{Name: "Connection", Value: "Upgrade"},
		{Name: "Sec-WebSocket-Version", Value: "13"},
	}
)

// Upgrade answers the handshake r, and switches c to the upgrade that ends with h.
// Call it from a route on the loop, and return its error: a refusal is an
// [http1.Error], with status 400, 403 or 426, and h is then not used. An entry of
// Origins that can never match is the server's own error.
//
// r is borrowed, so h must have copies of what it needs from it.
//
// 426 is for a request that is no upgrade, as any in HTTP/2, or for a version other than
// 13. 400 is for a bad key, a body, or anything but a GET in HTTP/1.1. 403 is for an origin
// that is not allowed. One with the host and port of the request's Host always is.
func Upgrade[H any](c loop.Conn[http1.Response], r http1.Request, to loop.Switcher[H], h H, o Options) error {
	if err := o.checkOrigins(); err != nil {
		return err
	}
	key := field(r, "Sec-WebSocket-Key")
	switch origin := field(r, "Origin"); {
	case !r.HasToken("Upgrade", "websocket") || !r.HasToken("Connection", "upgrade"):
		return errNotUpgrade
	case r.Method() != "GET" || r.Proto() != "HTTP/1.1":
		return errMethod
	case r.ContentLength() != 0:
		return errBody
	case string(field(r, "Sec-WebSocket-Version")) != "13":
		return errVersion
	case !validKey(key):
		return errKey
	case origin != nil && !o.allows(strings.ToLower(string(origin)), string(r.Host())):
		return errOrigin
	}
	header := []http1.Field{required[0], required[1], {Name: "Sec-WebSocket-Accept", Value: accept(key)}}
	if name := o.Subprotocol(r); name != "" {
		header = append(header, http1.Field{Name: "Sec-WebSocket-Protocol", Value: name})
	}
	var session wscompress.Session
	if o.Compression != nil {
		var answer string
		if answer, session = o.Compression.Accept(string(field(r, extensions))); session != nil {
			header = append(header, http1.Field{Name: extensions, Value: answer})
		}
	}
	if err := c.Write(http1.Response{Status: 101, Header: append(header, o.Header...)}); err != nil {
		return err
	}
	err := to.Switch(c, h)
	if err == nil && session != nil {
		gen.ScopeOf(c).Bequeath(session)
	}
	return err
}

// Subprotocol returns the one that [Upgrade] chooses for r: the first of
// o.Subprotocols that the client offers, or "" for none.
func (o Options) Subprotocol(r http1.Request) string {
	for _, name := range o.Subprotocols {
		for offer := range bytes.SplitSeq(field(r, "Sec-WebSocket-Protocol"), []byte(",")) {
			if string(bytes.Trim(offer, " \t")) == name {
				return name
			}
		}
	}
	return ""
}

// field joins the fields of one name, as HTTP does. One that must come alone is
// then invalid if it does not.
func field(r http1.Request, name string) (joined []byte) {
	for value := range r.HeaderValues(name) {
		if joined == nil {
			joined = slices.Clip(value)
		} else {
			joined = append(append(joined, ", "...), value...)
		}
	}
	return joined
}

// validKey reports whether key is 16 bytes in base64.
func validKey(key []byte) bool {
	nonce, err := base64.StdEncoding.AppendDecode(make([]byte, 0, 18), key)
	return err == nil && len(nonce) == 16
}

func accept(key []byte) string {
	var sum [sha1.Size]byte
	fips140.WithoutEnforcement(func() { // the hash protects nothing
		sum = sha1.Sum(append(append(make([]byte, 0, 64), key...), "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"...))
	})
	return base64.StdEncoding.EncodeToString(sum[:])
}
