package grpcgen

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/loopgen/loopgen/runtime/internal/calls"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

const detailsField = "grpc-status-details-bin"

// maxStatusText bounds a message that is made of a client's text or of a response's body.
const maxStatusText = 1 << 10

const noMemory = "the server has no memory to spare for the call"

var errDeadline = status.Error(codes.DeadlineExceeded, "context deadline exceeded")

// asStatus returns the error that a client is to see for that of a service.
func asStatus(err error) error {
	if _, ok := status.FromError(err); ok {
		return err
	}
	return status.FromContextError(err).Err()
}

// poolStatus stands in for a pool's error that the service has given no status. It is nil
// for any other error.
func poolStatus(err error) error {
	if _, ok := status.FromError(err); ok || !errors.Is(err, calls.ErrPool) {
		return nil
	}
	code := codes.Internal
	switch {
	case errors.Is(err, loop.ErrFull):
		code = codes.ResourceExhausted
	case errors.Is(err, context.DeadlineExceeded):
		code = codes.DeadlineExceeded
	case errors.Is(err, context.Canceled):
		code = codes.Canceled
	case errors.Is(err, calls.ErrUnavailable):
		code = codes.Unavailable
	}
	return status.Error(code, "a call to another server failed")
}

// appendStatus reports whether s has details.
func appendStatus(fields []httpmsg.Field, s *status.Status) (_ []httpmsg.Field, detailed bool) {
	fields = append(fields, httpmsg.Field{Name: "grpc-status", Value: strconv.FormatUint(uint64(s.Code()), 10)})
	if s.Message() != "" {
		fields = append(fields, httpmsg.Field{Name: "grpc-message", Value: escape(s.Message())})
	}
	p := s.Proto()
	if len(p.GetDetails()) == 0 {
		return fields, false
	}
	p.Message = strings.ToValidUTF8(p.GetMessage(), "\uFFFD")
	details, err := proto.Marshal(p)
	if err != nil { // the code and the message are still worth having
		return fields, false
	}
	return append(fields, httpmsg.Field{Name: detailsField, Value: base64.RawStdEncoding.EncodeToString(details)}), true
}

// escape percent-encodes a message, with the spaces at its ends, which a field cannot have.
func escape(message string) string {
	message = string([]rune(message)) // each byte that is not UTF-8 becomes U+FFFD
	escaped := make([]byte, 0, len(message))
	for i := range len(message) {
		if b := message[i]; b < ' ' || b > '~' || b == '%' || b == ' ' && (i == 0 || i == len(message)-1) {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// trailersOnly returns a response that is nothing but a status.
func trailersOnly(s *status.Status, more ...httpmsg.Field) httpmsg.Response {
	fields, _ := appendStatus(nil, s)
	for _, f := range more {
		if name := strings.ToLower(f.Name); !reserved(name) && !strings.HasPrefix(name, "content-") {
			fields = append(fields, f)
		}
	}
	return httpmsg.Response{ContentType: httpmsg.GRPCType, Header: fields}
}

func clip[S string | []byte](text S) string { return string(text[:min(len(text), maxStatusText)]) }
