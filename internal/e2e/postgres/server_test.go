package postgres_test

import (
	"crypto/tls"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/postgres/server"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

var (
	authority    = testcert.NewAuthority()
	certificates = authority.Issue("localhost").Certificates()
	askPassword  = message("R", int32Of(3))
	password     = message("p", "engine\x00")
	welcome      = message("R", int32Of(0)) + message("S", "server_version\x0015.0\x00") + message("S", "client_encoding\x00UTF8\x00") +
		message("K", int32Of(7), int32Of(42)) + ready
	planets = message("T", "\x00\x03", column("name", 25, "\xff\xff"), column("moons", 23, "\x00\x04"), column("note", 25, "\xff\xff")) +
		message("D", "\x00\x03", value("Venus"), value("0"), null) +
		message("D", "\x00\x03", value("Earth"), value("1"), value("")) +
		message("D", "\x00\x03", value("Mars"), value("2"), value("red")) +
		message("C", "SELECT 3\x00") + ready
)

// dial starts a server and connects to it.
func dial(t *testing.T) (*testkit.Client, *testkit.Log) {
	log := testkit.NewLog(t)
	s, err := server.New(server.Config{Threads: 1, Logger: log.Logger(), SecureTLS: &tls.Config{Certificates: certificates}})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return testkit.Dial(t, s.Addr()), log
}

// dialTLS asks for each kind of encryption in turn, as libpq does.
func dialTLS(t *testing.T) *testkit.Client {
	c, _ := dial(t)
	c.Send(gssRequest)
	c.Expect("N")
	c.Send(sslRequest)
	c.Expect("S")
	return testkit.NewClient(t, tls.Client(c, &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}))
}

func expectLast(t *testing.T, c *testkit.Client, want string) {
	t.Helper()
	if got := c.Rest(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSession(t *testing.T) {
	c := dialTLS(t)
	for _, step := range [][2]string{
		{login, askPassword},
		{password, welcome},
		{query, planets},
		{message("Q", "\x00"), message("I") + ready},
		{message("Q", "DROP\x00"), problem("ERROR", "42601", `cannot run "DROP"`) + ready},
		{message("Q", "a\x00b"), problem("ERROR", "08P01", "Frontend.body at byte 7: expected its end, but found 1 byte more") + ready},
		{query, planets},
	} {
		c.Send(step[0])
		c.Expect(step[1])
	}
	c.Send(terminate)
	expectLast(t, c, "")
}

// What follows the startup message in one read belongs to the next phase's codec.
func TestEverySplitAcrossPhases(t *testing.T) {
	stream := login + password + query + terminate
	for at := range len(stream) {
		c := dialTLS(t)
		c.Send(stream[:at])
		c.Send(stream[at:])
		expectLast(t, c, askPassword+welcome+planets)
	}
}

func TestRefusals(t *testing.T) {
	for name, test := range map[string][2]string{
		"no user":           {message("", version3, "\x00"), problem("FATAL", "28000", "no user was named")},
		"protocol 4":        {message("", "\x00\x04\x00\x00", "?"), problem("FATAL", "0A000", "only protocol 3.0 is served")},
		"TLS twice":         {sslRequest, problem("FATAL", "0A000", "only protocol 3.0 is served")},
		"a wrong password":  {login + message("p", "loom\x00") + query, askPassword + problem("FATAL", "28P01", "wrong password for ada")},
		"no password":       {login + query, askPassword + problem("FATAL", "08P01", "expected a password")},
		"an extended query": {login + password + message("S"), askPassword + welcome + problem("FATAL", "08P01", "unexpected message 'S'")},
	} {
		t.Run(name, func(t *testing.T) {
			c := dialTLS(t)
			c.Send(test[0])
			expectLast(t, c, test[1])
		})
	}
}

func TestPlainText(t *testing.T) {
	for name, test := range map[string]struct{ send, want, logged string }{
		"a login":            {login, problem("FATAL", "28000", "TLS is required"), ""},
		"a cancel":           {cancelRequest, "", "process=7"},
		"a login behind TLS": {sslRequest + login, "S", "the peer sent plain text where TLS was to begin"},
	} {
		t.Run(name, func(t *testing.T) {
			c, log := dial(t)
			c.Send(test.send)
			expectLast(t, c, test.want)
			log.Await(t, test.logged)
		})
	}
}
