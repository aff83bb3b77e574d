package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	stockv1 "github.com/loopgen/loopgen/examples/grpc/proto/stock/v1"
	server "github.com/loopgen/loopgen/generated/grpc"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A shop is a server in memory, and grpc-go's own client of it.
type shop struct {
	stockv1.StockClient
	network *looptest.Network[*server.Server]
	conn    *grpc.ClientConn
	ada     context.Context // has her token
}

// withBolts runs a test on a server that has received 5 bolts.
func withBolts(t *testing.T, test func(*testing.T, shop)) {
	synctest.Test(t, func(t *testing.T) {
		network := looptest.Start(t, server.New, server.Config{Users: map[string]string{"ada": "secret"}})
		conn, err := grpc.NewClient("passthrough:///stock",
			grpc.WithContextDialer(network.DialContext), grpc.WithTransportCredentials(insecure.NewCredentials()))
		must(t, err)
		defer func() { _ = conn.Close() }()
		s := shop{stockv1.NewStockClient(conn), network, conn, metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer secret")}

		delivery, err := s.Receive(s.ada)
		must(t, err)
		must(t, delivery.Send(&stockv1.Change{Sku: "bolt", Count: 2}))
		must(t, delivery.Send(&stockv1.Change{Sku: "bolt", Count: 3}))
		if receipt, err := delivery.CloseAndRecv(); receipt.GetTotal() != 5 {
			t.Fatalf("got %v, %v", receipt, err)
		}
		test(t, s)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hasCode(t *testing.T, err error, want codes.Code) {
	t.Helper()
	if status.Code(err) != want {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestTake(t *testing.T) {
	withBolts(t, func(t *testing.T, s shop) {
		if item, err := s.Take(s.ada, &stockv1.Change{Sku: "bolt", Count: 4}); item.GetCount() != 1 || item.GetChangedBy() != "ada" {
			t.Errorf("got %v, %v", item, err)
		}
		_, err := s.Take(s.ada, &stockv1.Change{Sku: "bolt", Count: 2})
		hasCode(t, err, codes.FailedPrecondition)
		_, err = s.Get(s.ada, &stockv1.GetRequest{Sku: "nut"})
		hasCode(t, err, codes.NotFound)
		_, err = s.Get(s.ada, &stockv1.GetRequest{Sku: strings.Repeat("x", 64<<10)})
		hasCode(t, err, codes.ResourceExhausted)
	})
}

func TestWatchFollowsChangesUntilTheServerStops(t *testing.T) {
	withBolts(t, func(t *testing.T, s shop) {
		watch, err := s.Watch(s.ada, &stockv1.GetRequest{Sku: "bolt"})
		must(t, err)
		for _, want := range []int64{5, 4} {
			if item, err := watch.Recv(); item.GetCount() != want {
				t.Fatalf("got %v, %v, want %d", item, err, want)
			}
			_, err = s.Take(s.ada, &stockv1.Change{Sku: "bolt", Count: 1})
			must(t, err)
		}
		_, err = watch.Recv()
		must(t, err)
		must(t, s.network.Server.Shutdown(t.Context()))
		_, err = watch.Recv()
		hasCode(t, err, codes.Unavailable)
	})
}

func TestOnlyHealthNeedsNoToken(t *testing.T) {
	withBolts(t, func(t *testing.T, s shop) {
		_, err := s.Get(t.Context(), &stockv1.GetRequest{Sku: "bolt"})
		hasCode(t, err, codes.Unauthenticated)
		health, err := healthpb.NewHealthClient(s.conn).Check(t.Context(), &healthpb.HealthCheckRequest{Service: "stock.v1.Stock"})
		if health.GetStatus() != healthpb.HealthCheckResponse_SERVING {
			t.Errorf("got %v, %v", health, err)
		}
	})
}

func TestRESTSeesTheSameItems(t *testing.T) {
	withBolts(t, func(t *testing.T, s shop) {
		for token, want := range map[string]string{"secret": `{"count":5,"changed_by":"ada"}`, "guess": `{"error":"Unauthorized"}`} {
			conn, request := s.network.Dial().Conn(), httptest.NewRequest("GET", "/stock/bolt", nil)
			request.Header.Set("Authorization", "Bearer "+token)
			must(t, request.Write(conn))
			response, err := http.ReadResponse(bufio.NewReader(conn), request)
			must(t, err)
			body, err := io.ReadAll(response.Body)
			must(t, err)
			must(t, response.Body.Close())
			if got := strings.TrimSpace(string(body)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}
