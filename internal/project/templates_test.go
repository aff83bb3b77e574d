package project

import (
	"go/format"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates/scaffold"
)

func TestTemplates(t *testing.T) { testTemplates(t, scaffold.Names[:1]) }

func TestTemplates_Slow(t *testing.T) { testTemplates(t, scaffold.Names[1:]) }

func testTemplates(t *testing.T, names []string) {
	t.Parallel()
	cases := map[string]struct{ dir, module, program, send, expect string }{
		"line":   {"My Größe (2)", "", "my-grosse-2", "hello\n", "hello\n"},
		"frames": {"a/b/c", "example.com/Packet/v2", "Packet", "\x00\x03\x02hi", "\x00\x03\x02HI"},
		"resp":   {"generated", "", "generated", "PING\r\n", "+PONG\r\n"},
		"http":   {"http", "", "http", "GET /hello/world HTTP/1.1\r\nHost: h\r\n\r\n", "HTTP/1.1 200 OK\r\n"},
		"grpc":   {"proto", "example.com/" + strings.Repeat("long/", 25) + "proto", "proto", "GET / HTTP/1.1\r\nHost: h\r\n\r\n", "HTTP/1.1 404 Not Found\r\n"},
		"udp":    {"time", "", "time-server", "ping 1", "pong 1"},
		"proxy":  {".2fa", "", "2fa", "there", "back"},
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := cases[name]
			s := newHome(t).cd(c.dir)
			o := options(t, s.dir)
			o.Template, o.Module = name, c.module
			p, err := Create(t.Context(), o)
			testkit.Must(t, err)
			for _, file := range p.Files {
				if text := s.read(t, file); strings.HasSuffix(file, ".go") {
					if formatted, _ := format.Source([]byte(text)); string(formatted) != text {
						t.Errorf("%s is not formatted", file)
					}
				}
			}
			first, _, _ := strings.Cut(s.read(t, "loopgen.yaml"), "\n")
			if s.read(t, strings.TrimPrefix(first, "# yaml-language-server: $schema=")) != string(spec.Schema()) {
				t.Errorf("%q does not point at the schema", first)
			}
			contains(t, s.read(t, ".gitignore"), "/"+c.program+"\n")
			s.works(t)
			s.isTidy(t)
			s.requiresGo(t)
			s.run(t, "go", "vet", "./...")
			if out, err := s.command("go", "tool", "loopgen", "generate").CombinedOutput(); err != nil || len(out) > 0 {
				t.Errorf("the generator has something to say: %v\n%s", err, out)
			}

			args, upstream := []string{"-listen", "127.0.0.1:0"}, (*net.TCPListener)(nil)
			if name == "proxy" {
				upstream, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
				testkit.Must(t, err)
				defer func() { _ = upstream.Close() }()
				testkit.Must(t, upstream.SetDeadline(time.Now().Add(testkit.Patience)))
				args = append(args, "-upstream", upstream.Addr().String())
			}
			client := testkit.Dial(t, testkit.Run(t, filepath.Join(s.dir, c.program), args...).Addr(c.program))
			client.Send(c.send)
			if upstream != nil {
				conn, err := upstream.Accept()
				testkit.Must(t, err)
				server := testkit.NewClient(t, conn)
				server.Expect(c.send)
				server.Send(c.expect)
			}
			client.Expect(c.expect)
		})
	}
}

func TestModuleName(t *testing.T) {
	goroot := strings.TrimSpace(shell{}.run(t, "go", "env", "GOROOT"))
	for dir, want := range map[string]string{
		"hello": "hello", "my_app": "my_app", "My  App!": "my-app", "Café": "cafe", "Cafe\u0301s": "cafes", "Łódź": "lodz",
		"服务": "server", "/": "server", "-rf": "rf", "_x": "x", ".hidden": "hidden", "main.go": "main-go", "a\"\nb": "a-b",
		"2fa": "2fa", "v2": "v2", "type": "type-server", "func": "func", "http": "http",
		"net": "net-server", "database": "database-server", "internal": "internal-server", "cmd": "cmd-server",
		"go": "go-server", "std": "std-server", "tool": "tool-server", "vendor": "vendor-server", "NUL": "nul-server",
	} {
		got := moduleName(dir, goroot)
		if err := checkModulePath(got, goroot); got != want || err != nil {
			t.Errorf("%q: got %q (%v), want %q", dir, got, err, want)
		}
	}
}
