//go:build interop

package psql_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/e2e/postgres/server"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

func TestPsql(t *testing.T) {
	rig.Need(t, "psql")
	authority := testcert.NewAuthority()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	testkit.WriteFile(t, ca, authority.PEM)
	s, err := server.New(server.Config{
		Logger:    testkit.NewLog(t).Logger(),
		SecureTLS: &tls.Config{Certificates: authority.Issue("localhost").Certificates()},
	})
	testkit.Must(t, err)
	testkit.Start(t, s)
	port := s.Addr().(*net.TCPAddr).Port

	const (
		query   = "SELECT * FROM planets;"
		planets = "name|moons|note\nVenus|0|NULL\nEarth|1|\nMars|2|red\n(3 rows)\n"
	)
	for name, test := range map[string]struct {
		settings, script, want string
		code                   int
	}{
		"a query":          {"", query, planets, 0},
		"a verified peer":  {"sslmode=verify-ca sslrootcert='" + ca + "'", query, planets, 0},
		"the connection":   {"", `\conninfo`, "SSL connection (protocol: TLSv1.3", 0},
		"after an error":   {"", "\\set VERBOSITY verbose\nDROP;\n" + query, "ERROR:  42601: cannot run \"DROP\"\n" + planets, 0},
		"a wrong password": {"password=loom", query, "FATAL:  wrong password for ada", 2},
		"no TLS":           {"sslmode=disable", query, "FATAL:  TLS is required", 2},
	} {
		t.Run(name, func(t *testing.T) {
			// Of two settings with one name, the later holds.
			target := fmt.Sprintf("host=127.0.0.1 port=%d dbname=sky user=%s password=%s sslmode=require gssencmode=disable %s",
				port, server.User, server.Password, test.settings)
			cmd := exec.Command("psql", "--no-psqlrc", "--no-password", "--no-align", "--pset=null=NULL", target)
			rig.Isolate(t, cmd)
			cmd.Stdin = strings.NewReader(test.script)
			psql := testkit.RunCommand(t, cmd)
			if code := psql.ExitCode(); code != test.code || !strings.Contains(psql.Log.String(), test.want) {
				t.Errorf("psql exited with %d; want %d, and %q", code, test.code, test.want)
			}
		})
	}
}
