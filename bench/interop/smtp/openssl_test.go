//go:build interop

package smtp_test

import (
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/bench/interop/smtp/server"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

func start(t *testing.T) (*server.Server, *testkit.Log) {
	t.Chdir(t.TempDir())
	authority, log := testcert.NewAuthority(), testkit.NewLog(t)
	pair := authority.Issue("localhost")
	testkit.WriteFile(t, "ca.pem", authority.PEM)
	testkit.WriteFile(t, "cert.pem", pair.Cert)
	testkit.WriteFile(t, "key.pem", pair.Key)
	s, err := server.New(server.Config{Logger: log.Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s, log
}

func TestSTARTTLS(t *testing.T) {
	s, _ := start(t)
	for flag, version := range map[string]string{"-tls1_2": "TLS 1.2", "-tls1_3": "TLS 1.3"} {
		got := rig.Output(t, "EHLO client\r\nMAIL FROM:<a@localhost>\r\nQUIT\r\n", "openssl", "s_client", "-starttls", "smtp", flag, "-quiet",
			"-connect", s.Addr().String(), "-servername", "localhost", "-CAfile", "ca.pem", "-verify_hostname", "localhost", "-verify_return_error", "-verify_quiet")
		// s_client shows the last line of the plain EHLO's answer.
		if want := "250 STARTTLS\r\n250 localhost over " + version + "\r\n250 done: MAIL\r\n221 bye\r\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestInjectedCommand(t *testing.T) {
	s, log := start(t)
	c := testkit.Dial(t, s.Addr())
	c.Send("STARTTLS\r\nMAIL FROM:<injected@localhost>\r\n")
	if got, want := c.Rest(), "220 localhost ESMTP\r\n220 ready for TLS\r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	log.Await(t, "the peer sent plain text where TLS was to begin")
}
