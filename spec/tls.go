package spec

import (
	"slices"
	"strings"
	"time"

	"github.com/loopgen/loopgen/internal/scalar"
)

// TLS secures a listener or a client. Its files are read when the server runs.
type TLS struct {
	Vars
	Cert, Key        string
	CA               string // verifies the peer: client_ca of a listener, ca of a client
	ClientAuth       ClientAuth
	ServerName       string
	ALPN             []string
	MinVersion       string // 1.2 or 1.3
	HandshakeTimeout time.Duration
	MaxHandshakes    int
}

// ClientAuth says whether a listener's clients need a certificate. Empty asks
// for none.
type ClientAuth string

// The modes.
const (
	ClientAuthRequire  ClientAuth = "require"
	ClientAuthOptional ClientAuth = "optional"
)

var listenerTLSSection = newSection("a listener's tls", tlsKeys("The server's certificate, followed by its intermediates.", key[TLS]{
	name:  "client_ca",
	doc:   "The authorities that clients' certificates must come from.",
	value: bind(fileForm, func(t *TLS) *string { return &t.CA }),
}, key[TLS]{
	name:  "client_auth",
	doc:   "Whether a client must have a certificate. One that it shows is verified either way. By default it is `require` with `client_ca`, and otherwise none is asked for.",
	value: bind(oneOf(ClientAuthRequire, ClientAuthOptional), func(t *TLS) *ClientAuth { return &t.ClientAuth }),
}))

var clientTLSSection = newSection("a client's tls", tlsKeys("The client's certificate, for a server that asks for one.", key[TLS]{
	name:  "ca",
	doc:   "The authorities that the server's certificate must come from. By default they are the system's.",
	value: bind(fileForm, func(t *TLS) *string { return &t.CA }),
}, key[TLS]{
	name:  "server_name",
	doc:   "The name that is sent as SNI and that the certificate must have. By default it is the host of the dialled address.",
	value: bind(hostForm, func(t *TLS) *string { return &t.ServerName }),
}))

func tlsKeys(cert string, own ...key[TLS]) []key[TLS] {
	return slices.Concat([]key[TLS]{{
		name: "cert", doc: cert,
		value: bind(fileForm, func(t *TLS) *string { return &t.Cert }),
	}, {
		name:  "key",
		doc:   "The private key of `cert`, not encrypted. It may be the same file.",
		value: bind(fileForm, func(t *TLS) *string { return &t.Key }),
	}}, own, []key[TLS]{{
		name:  "alpn",
		doc:   "The application protocols to offer, the most preferred first.",
		value: bind(protocolsForm(), func(t *TLS) *[]string { return &t.ALPN }),
	}, {
		name: "min_version", def: "1.2",
		doc:   "The oldest version of TLS to accept.",
		value: bind(tlsVersionForm, func(t *TLS) *string { return &t.MinVersion }),
	}, {
		name: "handshake_timeout", def: "10s",
		doc:   "The longest that the handshake waits for each answer of the peer, or for one callback.",
		value: bind(timeout, func(t *TLS) *time.Duration { return &t.HandshakeTimeout }),
	}, {
		name: "max_handshakes", def: "16384",
		doc:   "The most handshakes under way at once. The connection of one more is reset.",
		value: bind(count(1), func(t *TLS) *int { return &t.MaxHandshakes }),
	}})
}

// tlsForm is on even with no keys. A key with no value is refused, because to
// take it as left out would serve plain text to someone who wrote tls.
func tlsForm(keys *section[TLS]) form[*TLS] {
	full := keys.form()
	s := shape{kind: "section or boolean", schema: anyOf(full.schema, boolean.schema), section: full.section, seesNull: true}
	s.schema.AnyOf[0].Type = []string{"object"}
	return form[*TLS]{s, func(r *reader, key string, v Value) (*TLS, bool) {
		if v.Kind == Null {
			r.Errorf(v.Pos, "%s has no value, which could mean on or off", key).Hintf("write tls: {} to turn it on, or tls: false")
			return nil, false
		}
		if on, err := v.Bool(); err == nil && on {
			return new(keys.defaults), true
		} else if err == nil {
			return nil, true
		}
		b, ok := full.read(r, key, v)
		return checkTLS(r, b), ok
	}}
}

func checkTLS(r *reader, b block[TLS]) *TLS {
	for _, pair := range [][2]string{{"cert", "key"}, {"key", "cert"}} {
		if b.set(pair[0]) && !b.has(pair[1]) {
			r.Errorf(b.keys[pair[0]].key, "%s needs %s", pair[0], pair[1]).Hintf("add %s: FILE, which may be the same file", pair[1])
		}
	}
	if b.has("client_ca") && !b.has("client_auth") {
		b.val.ClientAuth = ClientAuthRequire
	}
	return &b.val
}

var (
	fileForm = varying(shape{kind: "file", schema: typed("string")}, scalar.File, parser(GoString, "File"), "FILE")
	hostForm = varying(shape{kind: "name", schema: typed("string")}, scalar.Host, parser(GoString, "Host"), "HOST")
)

var tlsVersionForm = single(shape{kind: "`1.2`, `1.3`", schema: typed("number", "string")}, func(v Value) (string, error) {
	number := strings.TrimLeft(strings.TrimPrefix(v.word(), "tls"), " v")
	if number != "1.2" && number != "1.3" {
		return "", v.expected("1.2 or 1.3")
	}
	return number, nil
})

// protocolsForm takes a single name as a list of one.
func protocolsForm() form[[]string] {
	list := listOf(single(shape{schema: typed("string")}, func(v Value) (string, error) {
		const want = "the name of one protocol, of at most 255 bytes, such as http/1.1"
		t, err := v.line(want)
		if err == nil && (len(t.Value) > 255 || strings.Contains(t.Value, ",")) {
			err = v.expected(want)
		}
		return t.Value, err
	}))
	list.schema.Type = append(list.schema.Type, "string")
	return form[[]string]{list.shape, func(r *reader, key string, v Value) ([]string, bool) {
		if v.Kind == Scalar {
			v = Value{Kind: List, Pos: v.Pos, Items: []Value{v}}
		}
		return list.read(r, key, v)
	}}
}
