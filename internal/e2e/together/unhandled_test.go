package together

import (
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/internal/e2e/together/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestAnUpstreamThatIsDownIsUnavailable(t *testing.T) {
	t.Chdir(t.TempDir()) // whose path may be too long for a socket
	w := start(t, fixture.Config{StoreAddr: "unix://store"}, nil)
	addr := w.Store.StoreAddr().String()
	testkit.Must(t, w.Store.Shutdown(t.Context()))

	_, err := testpb.NewTestServiceClient(w.rpc).EmptyCall(t.Context(), &testpb.Empty{})
	if status.Code(err) != codes.Unavailable || strings.Contains(err.Error(), addr) {
		t.Errorf("the call ended with %v", err)
	}
	w.log.Await(t, `EmptyCall" error="client upstream: unix://`+addr+": cannot connect")

	for _, transport := range w.web {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+w.Front.WebAddr().String()+"/unhandled", nil)
		testkit.Must(t, err)
		response, err := transport.RoundTrip(request)
		testkit.Must(t, err)
		testkit.Must(t, response.Body.Close())
		if response.StatusCode != http.StatusServiceUnavailable {
			t.Errorf("%s: got %s", response.Proto, response.Status)
		}
	}
}
