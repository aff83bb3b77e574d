package grpcgen

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Translator is the GRPC field of a router. [exchange.Translator] describes its methods.
type Translator struct{}

// codesOf is what each status of HTTP means when a stage refuses a call with it.
var codesOf = map[int]codes.Code{
	400: codes.InvalidArgument,
	401: codes.Unauthenticated,
	403: codes.PermissionDenied,
	404: codes.NotFound,
	405: codes.Unimplemented,
	408: codes.DeadlineExceeded,
	409: codes.Aborted,
	412: codes.FailedPrecondition,
	413: codes.ResourceExhausted,
	422: codes.InvalidArgument,
	429: codes.ResourceExhausted,
	431: codes.ResourceExhausted,
	500: codes.Internal,
	501: codes.Unimplemented,
	502: codes.Unavailable,
	503: codes.Unavailable,
	504: codes.DeadlineExceeded,
}

func codeOf(httpStatus int) codes.Code { return cmp.Or(codesOf[httpStatus], codes.Unknown) }

// Recognize is the only look at the fields that a plain call gets.
func (Translator) Recognize(r exchange.Request) (kind exchange.CallKind, timeout time.Duration) {
	isCall, plain := false, len(r.Host()) > 0
	timeout = -1
	cut := r.Head().Version.CutField
	for name, value, rest := cut(r.Fields()); name != nil; name, value, rest = cut(rest) {
		switch string(name) {
		case "content-type":
			isCall = isCall || httpmsg.IsGRPC(value)
			plain = plain && string(value) == httpmsg.GRPCType
		case timeoutField:
			timeout = parseTimeout(value)
			plain = plain && timeout >= 0
		case "grpc-encoding":
			plain = plain && string(value) == "identity"
		default:
			plain = plain && !isBinary(name)
		}
	}
	switch {
	case !isCall:
		return exchange.NoCall, -1
	case plain:
		return exchange.PlainCall, timeout
	}
	return exchange.OtherCall, timeout
}

// Unimplemented has grpc-go's words.
func (Translator) Unimplemented(r exchange.Request, routes []exchange.Route) httpmsg.Response {
	path := clip(r.Target())
	slash := strings.LastIndexByte(path, '/')
	var s *status.Status
	switch {
	case r.Head().Method != "POST":
		response := trailersOnly(status.Newf(codes.Internal, "Received a HEADERS frame with :method %q which should be POST", clip(r.Head().Method)))
		response.Status = http.StatusMethodNotAllowed
		return response
	case slash <= 0:
		s = status.Newf(codes.Unimplemented, "malformed method name: %q", path)
	case slices.ContainsFunc(routes, func(known exchange.Route) bool { return strings.Contains(known.Pattern, path[:slash+1]) }):
		s = status.Newf(codes.Unimplemented, "unknown method %v for service %v", path[slash+1:], path[1:slash])
	default:
		s = status.Newf(codes.Unimplemented, "unknown service %v", path[1:slash])
	}
	return trailersOnly(s)
}

// StatusOf lets a stage refuse a call as an interceptor would.
func (Translator) StatusOf(err error) (httpmsg.Response, bool) {
	s, ok := status.FromError(err)
	if !ok || s.Code() == codes.OK {
		return httpmsg.Response{}, false
	}
	return trailersOnly(s), true
}

// Refuse tells apart some causes to which HTTP gives one status.
func (Translator) Refuse(e httpmsg.Error, cause error) httpmsg.Response {
	code, message := codeOf(e.Status), e.Error()
	switch {
	case e.Message != "":
	case e.Status == http.StatusServiceUnavailable && errors.Is(cause, loop.ErrFull):
		code, message = codes.ResourceExhausted, "the server has too many calls in progress"
	case e.Status == http.StatusServiceUnavailable && errors.Is(cause, loop.ErrOverBudget):
		code, message = codes.ResourceExhausted, noMemory
	case e.Status == http.StatusNotFound && errors.Is(cause, loop.ErrNoRoute):
		code = codes.Unimplemented
	case e.Status == http.StatusGatewayTimeout:
		message = status.Convert(errDeadline).Message()
	}
	return trailersOnly(status.New(code, message), e.Header...)
}

// Translate keeps the response's fields, and its body if that is plain text.
func (Translator) Translate(r httpmsg.Response) httpmsg.Response {
	httpStatus := cmp.Or(r.Status, http.StatusOK)
	code, message := codeOf(httpStatus), (&httpmsg.Error{Status: httpStatus}).Error()
	switch text := bytes.TrimSpace(r.Body); {
	case httpStatus < 400:
		message = "the answer was not gRPC, but HTTP's " + message
	case len(text) > 0 && (r.ContentType == "" || strings.HasPrefix(r.ContentType, "text/plain")):
		message = clip(text)
	}
	return trailersOnly(status.New(code, message), r.Header...)
}
