package rig

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

// The login of a [Postgres].
const Role, Password = "tester", "sesame"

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

// Postgres runs a new cluster until the end of the test, and returns its address. It
// takes only logins over TLS.
func Postgres(t *testing.T, pair testcert.Pair) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is sound
	if len(found) == 0 {
		t.Fatal("there is no initdb: .ci/run names the Debian package that has it")
	}
	dir, err := os.MkdirTemp("", "postgres") //nolint:usetesting // another user cannot enter a TempDir
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, os.RemoveAll(dir)) })
	files := map[string][]byte{
		"cert.pem": pair.Cert, "key.pem": pair.Key, "password": []byte(Password),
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
	if out, err := command("initdb", "-D", "data", "-U", Role, "--pwfile", "password", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}

	addr := FreeAddr(t)
	p := testkit.RunCommand(t, command("postgres", "-D", "data", "-F", "-h", addr.IP.String(), "-p", strconv.Itoa(addr.Port), "-k", "",
		"--ssl=on", "--ssl_cert_file="+dir+"/cert.pem", "--ssl_key_file="+dir+"/key.pem", "--hba_file="+dir+"/hba.conf"))
	t.Cleanup(func() { // a kill would leave its children and its shared memory
		_ = p.Process.Signal(os.Interrupt) // it may have ended
		p.ExitCode()
	})
	p.Log.Await(t, "ready to accept connections")
	return addr.String()
}

// Database runs a [Postgres], and returns its URL.
func Database(t *testing.T) string {
	return fmt.Sprintf("postgres://%s:%s@%s/postgres?sslmode=require", Role, Password, Postgres(t, testcert.NewAuthority().Issue("localhost")))
}

// ApplySchema gives a database the tables of examples/orders.
func ApplySchema(t *testing.T, url string) {
	Output(t, "", "psql", "-v", "ON_ERROR_STOP=1", "-f", filepath.Join(exampleDir(t, "orders"), "schema.sql"), url)
}

// Orders runs examples/orders on a database until the end of the test. Its users are ann,
// bob and admin, and the key of each is its name and "-key".
func Orders(t *testing.T, url string) *testkit.Process {
	cmd := exec.Command(testkit.Build(t, exampleDir(t, "orders")))
	cmd.Env = []string{"DATABASE_URL=" + url, "API_KEYS=ann=ann-key,bob=bob-key,admin=admin-key", "ADDR=127.0.0.1:0", "ADMIN_ADDR=127.0.0.1:0"}
	return testkit.RunCommand(t, cmd)
}
