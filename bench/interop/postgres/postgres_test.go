//go:build interop

package postgres_test

import (
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/bench/interop/postgres/client"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

// query trusts only the authority.
func query(t *testing.T, addr string, authority *testcert.Authority, sql string) (string, error) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "ca.pem", authority.PEM)
	s, err := client.New(client.Config{Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)

	done := make(chan error, 1)
	session := &client.Session{User: rig.Role, Password: rig.Password, Query: sql, Done: done}
	l := s.WorkerGroup().Loop(0)
	testkit.Must(t, l.Execute(func() {
		s.PostgresDialer().Dial(l, addr, &client.Negotiation{Secure: s.PostgresSecureSwitcher(), Session: session})
	}))
	err = testkit.Receive(t, "the end of the session", done)
	return session.Value, err
}

func TestQueryOverTLS(t *testing.T) {
	authority := testcert.NewAuthority()
	addr := rig.Postgres(t, authority.Issue("localhost"))

	got, err := query(t, addr, authority, "select ssl::text from pg_stat_ssl where pid = pg_backend_pid()")
	if err != nil || got != "true" {
		t.Errorf("pg_stat_ssl has %q, with the error %v", got, err)
	}
	_, err = query(t, addr, testcert.NewAuthority(), "select 1")
	if err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("with another authority, the error is %v", err)
	}
}
