package nethttp_test

import (
	"crypto/tls"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/nethttp/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestAStagesPauseOutlastsAReadAndIsNotTheClientsDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := make(chan string, 1)
		config := fixture.Config{Logger: testkit.NewLog(t).Logger(), SecureTLS: &tls.Config{Certificates: certificates}, Hooks: &fixture.Hooks{
			Request: func(c fixture.Conn, _ http1.Request) {
				c.Pause()
				c.After(40*time.Second, func(c fixture.Conn) error { c.Resume(); return nil })
			},
			Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				read <- string(body)
			}),
		}}
		n := looptest.Start(t, fixture.New, config)
		n.DialTo(n.Server.PlainAddr()).Send(post("/", "Transfer-Encoding: chunked") + "2\r\nhi\r\n0\r\n\r\n")
		began := time.Now()
		if body := <-read; body != "hi" || time.Since(began) != 40*time.Second {
			t.Errorf("read %q after %v", body, time.Since(began))
		}
	})
}
