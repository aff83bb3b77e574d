//go:build interop

package tls_test

import (
	"fmt"
	"io"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/bench/interop/tls/server"
	"github.com/loopgen/loopgen/internal/testkit"
)

// start serves files that openssl has made, in a directory of the test's own.
func start(t *testing.T) *server.Server {
	t.Chdir(t.TempDir())
	for cert, key := range map[string]string{"cert.pem": "key.pem", "client.pem": "client.key"} {
		rig.Output(t, "", "openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=localhost",
			"-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", cert)
	}
	s, err := server.New(server.Config{Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

func client(addr net.Addr, more ...string) []string {
	return slices.Concat([]string{
		"s_client", "-connect", addr.String(), "-servername", "localhost", "-alpn", "other,echo",
		"-CAfile", "cert.pem", "-verify_hostname", "localhost", "-verify_return_error", "-verify_quiet",
	}, more)
}

// s_client fails, and says so in its output, unless the end is a close_notify.
func TestEcho(t *testing.T) {
	s := start(t)
	var lines strings.Builder
	for i := range 20_000 {
		fmt.Fprintln(&lines, "line", i)
	}
	for flag, version := range map[string]string{"-tls1_2": "TLS 1.2", "-tls1_3": "TLS 1.3"} {
		for _, test := range []struct {
			addr  net.Addr
			flags []string
			want  string
		}{
			{s.OpenAddr(), []string{"-sess_out", "session"}, "certificates=0 resumed=false"},
			{s.OpenAddr(), []string{"-sess_in", "session"}, "certificates=0 resumed=true"},
			{s.OpenAddr(), []string{"-max_send_frag", "512"}, "certificates=0 resumed=false"},
			{s.OpenAddr(), []string{"-record_padding", "16384", "-ciphersuites", "TLS_CHACHA20_POLY1305_SHA256", "-cipher", "ECDHE-RSA-AES128-SHA"}, "certificates=0 resumed=false"},
			{s.MutualAddr(), []string{"-cert", "client.pem", "-key", "client.key"}, "certificates=1 resumed=false"},
		} {
			t.Run(flag+test.flags[0], func(t *testing.T) {
				out := rig.Output(t, lines.String()+"bye\n", "openssl", client(test.addr, append(test.flags, flag, "-quiet")...)...)
				if want := version + " alpn=echo sni=localhost " + test.want + "\n"; out != lines.String()+want {
					t.Errorf("got %d bytes that end with %q, want the echo and %q", len(out), out[max(len(out)-300, 0):], want)
				}
			})
		}
	}
}

func TestRefusals(t *testing.T) {
	s := start(t)
	for want, args := range map[string][]string{
		"alert certificate required": client(s.MutualAddr(), "-quiet"),
		"alert protocol version":     client(s.OpenAddr(), "-quiet", "-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0"),
	} {
		p := testkit.Run(t, "openssl", args...)
		if p.Log.Await(t, want); p.ExitCode() == 0 {
			t.Errorf("%v succeeded", args)
		}
	}
}

func TestKeyUpdate(t *testing.T) {
	cmd := exec.Command("openssl", client(start(t).OpenAddr(), "-tls1_3", "-msg")...)
	keyboard, err := cmd.StdinPipe()
	testkit.Must(t, err)
	p := testkit.RunCommand(t, cmd)
	for _, step := range [][2]string{
		{"before\n", "before\n"},
		{"K\n", "KEYUPDATE"},
		{"after\n", "after\n"},
		{"bye\n", "<<< TLS 1.3, Alert [length 0002], warning close_notify"},
	} {
		_, err := io.WriteString(keyboard, step[0])
		testkit.Must(t, err)
		p.Log.Await(t, step[1])
	}
	p.Log.Await(t, "<<< TLS 1.3, Handshake [length 0005], KeyUpdate")
}
