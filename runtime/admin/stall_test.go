package admin_test

import (
	"crypto/tls"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/admin/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// The rest of the detector's tests are in internal/e2e/admin. This one reads a
// count that is not exported.
func TestIdleServerStaysIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const look = 200 * time.Millisecond / 4 // the spec's stall_threshold has four
		secure := &tls.Config{Certificates: testcert.NewAuthority().Issue("server").Certificates()}
		n := looptest.Start(t, fixture.New, fixture.Config{Logger: testkit.NewLog(t).Logger(), SecureTLS: secure})
		p := n.Dial()
		n.Advance(time.Second)
		looks := n.Server.Admin().Looks
		before := looks()
		n.Advance(30 * time.Minute)
		if got := looks() - before; got != 0 {
			t.Errorf("half an idle hour woke it %d times", got)
		}

		for range 1000 {
			p.Send("x\n")
			n.Advance(time.Millisecond)
		}
		n.Advance(30 * time.Minute)
		if got, most := looks()-before, int64(time.Second/look)+1; got == 0 || got > most {
			t.Errorf("a thousand turns in a second woke it %d times, want 1 to %d", got, most)
		}
	})
}
