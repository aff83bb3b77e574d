package trace

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

// maxText bounds each piece of a client's text in a span.
const maxText = 1 << 10

// text makes valid UTF-8, without which an exporter would lose the span's whole batch.
func text[S string | []byte](s S) string {
	return strings.ToValidUTF8(string(s[:min(len(s), maxText)]), "\uFFFD")
}

// describe returns the span's name, and what a sampler may go by. It leaves out the
// query, where secrets travel.
func describe(c loop.Conn[http1.Response], r http1.Request, secure bool) (name string, attrs []attribute.KeyValue) {
	attrs = make([]attribute.KeyValue, 0, 12)
	switch name = r.Method(); name {
	case "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "QUERY", "CONNECT", "TRACE":
		attrs = append(attrs, semconv.HTTPRequestMethodKey.String(name))
	default: // so that a client cannot make up names
		attrs = append(attrs, semconv.HTTPRequestMethodOther, semconv.HTTPRequestMethodOriginal(text(name)))
		name = "HTTP"
	}
	if slash := strings.IndexByte(r.Pattern(), '/'); slash >= 0 {
		route := strings.TrimSuffix(r.Pattern()[slash:], "{$}")
		name, attrs = name+" "+route, append(attrs, semconv.HTTPRoute(route))
	}
	scheme := "http"
	if secure {
		scheme = "https"
	}
	attrs = append(attrs, semconv.URLScheme(scheme), semconv.URLPath(text(exchange.Request(r).EscapedPath())),
		semconv.NetworkProtocolVersion(strings.TrimPrefix(r.Proto(), "HTTP/")))
	if host := (url.URL{Host: text(r.Host())}); host.Host != "" {
		attrs = append(attrs, semconv.ServerAddress(host.Hostname()))
		if port := host.Port(); port != "" {
			n, _ := strconv.ParseUint(port, 10, 16) // the most there is, if it is too large
			attrs = append(attrs, semconv.ServerPort(int(n)))
		}
	}
	if peer, ok := c.RemoteAddr().(*net.TCPAddr); ok {
		address := peer.IP.String()
		attrs = append(attrs, semconv.ClientAddress(address), semconv.NetworkPeerAddress(address), semconv.NetworkPeerPort(peer.Port))
	}
	if agent := r.Header("User-Agent"); agent != nil {
		attrs = append(attrs, semconv.UserAgentOriginal(text(agent)))
	}
	return name, attrs
}

// A span is the exchange.Watcher of its request.
type span struct{ trace.Span }

// failed follows OpenTelemetry, for which a server's span is not in error if the fault is the client's.
func failed(o exchange.Outcome) bool {
	if !o.IsCall {
		return o.Status >= 500 || o.Cut != nil
	}
	switch o.Code {
	case httpmsg.CodeUnknown, httpmsg.CodeDeadlineExceeded, httpmsg.CodeUnimplemented,
		httpmsg.CodeInternal, httpmsg.CodeUnavailable, httpmsg.CodeDataLoss:
		return true
	default:
		return false
	}
}

// Ended marks a request that has failed, unless the client had left.
func (s span) Ended(o exchange.Outcome) {
	defer s.End()
	if !s.IsRecording() {
		return
	}
	if o.Status != 0 {
		s.SetAttributes(semconv.HTTPResponseStatusCode(o.Status))
	}
	if o.IsCall {
		s.SetAttributes(semconv.RPCSystemNameGRPC, semconv.RPCStatusCodeKey.String(o.Code.String()))
	}
	if o.Deserted || !failed(o) {
		return
	}
	kind, description := semconv.ErrorTypeOther, ""
	if o.IsCall {
		kind = semconv.ErrorTypeKey.String(o.Code.String())
	} else if o.Status >= 500 {
		kind = semconv.ErrorTypeKey.String(strconv.Itoa(o.Status))
	}
	if cause := cmp.Or(o.Failure, o.Cut); cause != nil {
		description = text(fmt.Sprint(cause)) // which survives an Error that panics
	}
	s.SetAttributes(kind)
	s.SetStatus(codes.Error, description)
}
