package grpcgen

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"testing"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

func TestStaleOutputFailsNew(t *testing.T) {
	const prefix = "/grpc.health.v1.Health/"
	all := []string{prefix + "Watch", prefix + "Check", prefix + "List"}
	service := []Service{{&healthpb.Health_ServiceDesc, healthpb.UnimplementedHealthServer{}}}
	for want, entry := range map[string]Entry{
		"<nil>": {Services: service, Methods: all},
		"grpc: the method " + prefix + "Watch is new, and has no route: run go generate": {Services: service, Methods: all[1:]},
		"grpc: no service has the method /a.B/C any more: run go generate":               {Services: service, Methods: []string{"/a.B/C"}},
		"grpc: int does not implement grpc_health_v1.HealthServer: run go generate":      {Services: []Service{{&healthpb.Health_ServiceDesc, 0}}},
	} {
		s, err := New(gen.NewServer(gen.ServerConfig{}), loopgrpc.Options{})
		testkit.Must(t, err)
		if _, err := s.Listener("api").Add(entry); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSPIFFEID(t *testing.T) {
	for text, valid := range map[string]bool{
		"spiffe://example.org/a": true, "https://example.org/a": false, "spiffe://example.org": false, "spiffe://me@example.org/a": false,
	} {
		id, err := url.Parse(text)
		testkit.Must(t, err)
		got := spiffeID(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{{URIs: []*url.URL{id}}}})
		if got != nil != valid {
			t.Errorf("%s gives %v", text, got)
		}
	}
}
