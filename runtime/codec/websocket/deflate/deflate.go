// Package deflate is WebSocket's permessage-deflate extension, RFC 7692.
//
// Each message is compressed by itself, in both directions. So a connection keeps
// nothing between messages, and a broadcast is compressed once for each loop.
//
// The first valid offer is accepted, with server_no_context_takeover and
// client_no_context_takeover. With none, the connection goes on uncompressed.
//
// A message is inflated as it arrives, and takes 64 KiB beside its inflated size, within
// max_buffered. Near that limit, inflating waits as reading does. After about a millisecond
// of it, the loop's other connections have a turn.
//
// A message of 256 bytes or more is compressed, at flate's fastest level, if that makes it
// shorter. Each loop has one compressor. What is past 1 MiB of messages in one turn of a
// loop is sent as it is, and so is a message longer than the client's
// server_max_window_bits below 15 allows.
package deflate

import (
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/internal/wscompress"
	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// PerMessage is the extension, as the Compression of websocket.Options.
type PerMessage struct{}

const (
	name     = "permessage-deflate"
	accepted = name + "; server_no_context_takeover; client_no_context_takeover"

	leastBits, mostBits = 8, 15
)

// Accept is for package websocket. It takes the first offer that is valid.
func (PerMessage) Accept(offers string) (answer string, _ wscompress.Session) {
	for _, offer := range split(offers, ',') {
		parts := split(offer, ';')
		bits, valid := serverBits(parts[1:])
		switch {
		case !strings.EqualFold(parts[0], name) || !valid:
		case bits == 0:
			return accepted, &session{largest: turnBudget}
		default:
			s := &session{largest: turnBudget}
			if bits < mostBits { // package flate has one size of window, but no match reaches past a message
				s.largest = 1 << bits
			}
			return accepted + "; server_max_window_bits=" + strconv.Itoa(bits), s
		}
	}
	return "", nil
}

// serverBits checks an offer's parameters, and returns its server_max_window_bits, or 0.
func serverBits(parameters []string) (bits int, valid bool) {
	seen := map[string]bool{}
	for _, parameter := range parameters {
		key, value, hasValue := strings.Cut(parameter, "=")
		key = strings.ToLower(trim(key))
		switch key {
		case "server_no_context_takeover", "client_no_context_takeover":
			valid = !hasValue
		case "client_max_window_bits": // any window will do, so it gets no answer
			valid = !hasValue || parseBits(value) != 0
		case "server_max_window_bits":
			bits = parseBits(value)
			valid = bits != 0
		case "": // after a last semicolon
			valid = !hasValue
		default:
			valid = false
		}
		if !valid || seen[key] {
			return 0, false
		}
		seen[key] = true
	}
	return bits, true
}

// parseBits returns 0 for a value that is not allowed.
func parseBits(value string) int {
	value = trim(value)
	for bits := leastBits; bits <= mostBits; bits++ {
		if text := strconv.Itoa(bits); value == text || value == `"`+text+`"` {
			return bits
		}
	}
	return 0
}

// split leaves alone a separator in quotes, which another extension's parameter may have.
func split(list string, separator byte) (parts []string) {
	begin, quoted := 0, false
	for i := 0; i < len(list); i++ {
		switch b := list[i]; {
		case b == '"':
			quoted = !quoted
		case b == '\\' && quoted:
			i++
		case b == separator && !quoted:
			parts, begin = append(parts, trim(list[begin:i])), i+1
		}
	}
	return append(parts, trim(list[begin:]))
}

func trim(s string) string { return strings.Trim(s, " \t") }

// A session implements wscompress.Session.
type session struct {
	scope      *conn.Scope
	compressor *compressor
	inflater   *inflater // of the message under way
	largest    int       // message that is compressed
}

func (s *session) Open(scope *conn.Scope) {
	s.scope, s.compressor = scope, compressorOf(scope.Transport().Worker)
}
