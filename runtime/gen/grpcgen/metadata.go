package grpcgen

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

const timeoutField = "grpc-timeout"

// reserved reports whether a field is the protocol's own, and so is not sent as metadata.
func reserved(name string) bool {
	switch name {
	case "content-type", "content-length", "user-agent", "te",
		"grpc-message-type", "grpc-encoding", "grpc-message", "grpc-status", "grpc-timeout":
		return true
	}
	return strings.HasPrefix(name, ":")
}

func isBinary[S string | []byte](name S) bool {
	return len(name) >= 4 && string(name[len(name)-4:]) == "-bin"
}

// appendBinary appends the values of a -bin field, which a proxy may have joined with commas.
func appendBinary(values []string, field []byte) ([]string, error) {
	for text := range bytes.SplitSeq(field, []byte(",")) {
		value, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(httpmsg.Trim(text), "="))
		if err != nil {
			return values, err
		}
		values = append(values, string(value))
	}
	return values, nil
}

// A head is what a call keeps of its request, in case the service asks for metadata.
type head struct {
	version *httpmsg.Version
	fields  []byte
}

// sharedHead is the size up to which a connection keeps the head of its last call.
const sharedHead = 1 << 10

// headOf spares a call its copy if it has the metadata of the one before, as most do.
func (l *link) headOf(r exchange.Request) *head {
	version := r.Head().Version
	before, after := r.Fields(), []byte(nil)
	for rest := before; len(rest) > 0 && r.Head().MayHave(timeoutField); {
		name, _, next := version.CutField(rest)
		if string(name) == timeoutField { // which differs each time
			before, after = before[:len(before)-len(rest)], next
			break
		}
		rest = next
	}
	if h := l.lastHead; h != nil && len(h.fields) == len(before)+len(after) && bytes.HasPrefix(h.fields, before) && bytes.HasSuffix(h.fields, after) {
		return h
	}
	h := &head{version, slices.Concat(before, after)}
	if len(h.fields) <= sharedHead {
		l.lastHead = h
	}
	return h
}

// metadata has the keys that grpc-go gives a service.
func (h *head) metadata() metadata.MD {
	md := metadata.MD{":authority": {""}}
	for field, value, rest := h.version.CutField(h.fields); field != nil; field, value, rest = h.version.CutField(rest) {
		switch name := string(field); {
		case name == "host":
			md[":authority"][0] = string(value)
		case reserved(name) && name != "content-type" && name != "content-length" && name != "user-agent":
		case isBinary(name):
			md[name], _ = appendBinary(md[name], value) // the call would not have begun
		default:
			md[name] = append(md[name], string(value))
		}
	}
	return md
}

func appendMetadata(fields []httpmsg.Field, md metadata.MD, except string) []httpmsg.Field {
	for name, values := range md {
		if reserved(name) || name == except {
			continue
		}
		for _, value := range values {
			if isBinary(name) {
				value = base64.RawStdEncoding.EncodeToString([]byte(value))
			}
			fields = append(fields, httpmsg.Field{Name: name, Value: value})
		}
	}
	return fields
}

// validate refuses what grpc-go's streams do, in its words.
func validate(md metadata.MD) error {
	foreign := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-_.", r) }
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	for key, values := range md {
		if key == "" {
			return status.Error(codes.Internal, "there is an empty key in the header")
		}
		if key[0] != ':' && strings.ContainsFunc(key, foreign) {
			return status.Errorf(codes.Internal, "header key %q contains illegal characters not in [0-9a-z-_.]", key)
		}
		for _, value := range values {
			if !isBinary(key) && strings.ContainsFunc(value, unprintable) {
				return status.Errorf(codes.Internal, "header key %q contains value with non-printable ASCII characters", key)
			}
		}
	}
	return nil
}

var timeoutUnits = [...]time.Duration{
	'H': time.Hour, 'M': time.Minute, 'S': time.Second, 'm': time.Millisecond, 'u': time.Microsecond, 'n': time.Nanosecond,
}

// parseTimeout reads up to eight digits and a unit, or returns -1.
func parseTimeout(text []byte) time.Duration {
	last := len(text) - 1
	if last < 1 || last > 8 || int(text[last]) >= len(timeoutUnits) {
		return -1
	}
	unit := timeoutUnits[text[last]]
	n, err := strconv.ParseUint(string(text[:last]), 10, 32)
	switch {
	case unit == 0 || err != nil:
		return -1
	case unit == time.Hour && n > math.MaxInt64/uint64(time.Hour):
		return math.MaxInt64
	}
	return time.Duration(n) * unit
}
