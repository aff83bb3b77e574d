package together

import (
	"crypto/tls"
	"net"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/together/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
)

func TestACloseNotifyThatFindsThePeerGoneIsNoLoss(t *testing.T) {
	w := start(t, fixture.Config{}, nil)
	socket := testkit.Dial(t, w.Front.RelayAddr()).Conn.(*net.TCPConn)
	c := testkit.NewClient(t, tls.Client(socket, &tls.Config{RootCAs: w.Authority.Pool, ServerName: "localhost"}))
	c.Send("REPLY a\r\n")
	c.Expect("$1\r\na\r\n")

	// The client's close_notify and its reset both arrive before the server reads.
	paused, gone := make(chan struct{}), make(chan struct{})
	for i := range threads {
		testkit.Must(t, w.Front.WorkerGroup().Loop(i).Execute(func() { paused <- struct{}{}; <-gone }))
		<-paused
	}
	_, _ = socket.SetLinger(0), c.Close()
	close(gone)

	testkit.Must(t, w.Front.Shutdown(t.Context()))
	if got := w.Front.Stats().Listeners["relay"].Discarded; got != (admin.Discards{}) {
		t.Errorf("discarded %+v", got)
	}
}
