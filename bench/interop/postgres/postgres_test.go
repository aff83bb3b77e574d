//go:build interop

package postgres_test

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/bench/interop/postgres/client"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

const role, password = "tester", "sesame"

// owner returns whom the cluster belongs to. PostgreSQL refuses to run as root.
func owner(t *testing.T) *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	u, err := user.Lookup("nobody")
	testkit.Must(t, err)
	uid, err := strconv.Atoi(u.Uid)
	testkit.Must(t, err)
	gid, err := strconv.Atoi(u.Gid)
	testkit.Must(t, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// cluster runs a new PostgreSQL until the end of the test, and returns its address. It
// takes only logins over TLS.
func cluster(t *testing.T, pair testcert.Pair) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is sound
	if len(found) == 0 {
		t.Fatal("there is no initdb: .ci/run names the Debian package that has it")
	}
	dir, err := os.MkdirTemp("", "postgres") //nolint:usetesting // another user cannot enter a TempDir
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, os.RemoveAll(dir)) })
	files := map[string][]byte{
		"cert.pem": pair.Cert, "key.pem": pair.Key, "password": []byte(password),
		"hba.conf": []byte("hostssl all all 127.0.0.1/32 password\n"),
	}
	paths := []string{dir}
	for name, content := range files {
		paths = append(paths, filepath.Join(dir, name))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	as := owner(t)
	if as != nil {
		for _, path := range paths {
			testkit.Must(t, os.Chown(path, int(as.Uid), int(as.Gid)))
		}
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(found[0]), program), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: as}
		return cmd
	}
	if out, err := command("initdb", "-D", "data", "-U", role, "--pwfile", "password", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}

	addr := rig.FreeAddr(t)
	p := testkit.RunCommand(t, command("postgres", "-D", "data", "-F", "-h", addr.IP.String(), "-p", strconv.Itoa(addr.Port), "-k", "",
		"--ssl=on", "--ssl_cert_file="+dir+"/cert.pem", "--ssl_key_file="+dir+"/key.pem", "--hba_file="+dir+"/hba.conf"))
	t.Cleanup(func() { // a kill would leave its children and its shared memory
		_ = p.Process.Signal(os.Interrupt) // it may have ended
		p.ExitCode()
	})
	p.Log.Await(t, "ready to accept connections")
	return addr.String()
}

// query trusts only the authority.
func query(t *testing.T, addr string, authority *testcert.Authority, sql string) (string, error) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "ca.pem", authority.PEM)
	s, err := client.New(client.Config{Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)

	done := make(chan error, 1)
	session := &client.Session{User: role, Password: password, Query: sql, Done: done}
	l := s.WorkerGroup().Loop(0)
	testkit.Must(t, l.Execute(func() {
		s.PostgresDialer().Dial(l, addr, &client.Negotiation{Secure: s.PostgresSecureSwitcher(), Session: session})
	}))
	err = testkit.Receive(t, "the end of the session", done)
	return session.Value, err
}

func TestQueryOverTLS(t *testing.T) {
	authority := testcert.NewAuthority()
	addr := cluster(t, authority.Issue("localhost"))

	got, err := query(t, addr, authority, "select ssl::text from pg_stat_ssl where pid = pg_backend_pid()")
	if err != nil || got != "true" {
		t.Errorf("pg_stat_ssl has %q, with the error %v", got, err)
	}
	_, err = query(t, addr, testcert.NewAuthority(), "select 1")
	if err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("with another authority, the error is %v", err)
	}
}
