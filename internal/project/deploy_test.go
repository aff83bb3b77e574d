package project

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/templates/scaffold"
)

func TestEveryTemplateIsDeployable(t *testing.T) {
	for _, name := range scaffold.Names {
		s, err := survey(t.Context(), newHome(t).dir, "app")
		testkit.Must(t, err)
		source, err := scaffold.Render(name, s.data())
		testkit.Must(t, err)
		files, err := s.deployable(source.Files, new(Project))
		testkit.Must(t, err)
		contains(t, string(files[len(files)-2].Content), "drain_delay (5s)")
	}
}

// With no container engine, this does what the Dockerfile and the kubelet would.
func TestDeploy_Slow(t *testing.T) {
	t.Parallel()
	s := newHome(t).cd("app")
	o := options(t, s.dir)
	o.Deploy = true
	contains(t, create(t, o), "go mod vendor before docker build")
	s.isTidy(t)
	s.run(t, "go", "test", "-count=1", ".")

	s.run(t, "go", "mod", "vendor")
	for _, file := range []string{"go.mod", "vendor/modules.txt"} { // the clone is not in the image
		s.write(t, file, strings.ReplaceAll(s.read(t, file), clone, "/no/such/clone"))
	}
	find := func(file, pattern string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(s.read(t, file), -1) {
			found = append(found, match[1])
		}
		if found == nil {
			t.Fatalf("%s has no %s", file, pattern)
		}
		return found
	}
	s.run(t, "sh", "-c", strings.ReplaceAll(find("Dockerfile", `(CGO_ENABLED.*)`)[0], "/out/", "./out/"))

	var args []string
	onLoopback := strings.NewReplacer("//:7400", "//127.0.0.1:0", "0.0.0.0:9100", "127.0.0.1:0")
	testkit.Must(t, json.Unmarshal([]byte(onLoopback.Replace(find("Dockerfile", `CMD (.*)`)[0])), &args))
	server := testkit.Run(t, filepath.Join(s.dir, "out", "server"), args...)
	addr := server.Addr("app")
	var admin []string
	testkit.Eventually(t, "the admin address", func() bool {
		admin = regexp.MustCompile(` admin=(\S+)\s`).FindStringSubmatch(server.Log.String())
		return admin != nil
	})
	awaitStatus := func(path string, want int) {
		testkit.Eventually(t, path, func() bool {
			r, err := http.Get("http://" + admin[1] + path)
			testkit.Must(t, err)
			testkit.Must(t, r.Body.Close())
			return r.StatusCode == want
		})
	}
	probes := find("deploy/kubernetes.yaml", `path: (\S+), port: admin`)
	ready, live := probes[0], probes[1]
	awaitStatus(ready, 200)
	testkit.Must(t, server.Process.Signal(syscall.SIGTERM))
	awaitStatus(ready, 503)
	awaitStatus(live, 200)
	c := testkit.Dial(t, addr)
	c.Send("during the delay\n")
	c.Expect("during the delay\n")
	if code := server.ExitCode(); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

func TestAddDeployment(t *testing.T) {
	s := newHome(t)
	const source = "version: 1\nname: a\nlisteners: [{address: ':81', handlers: [{type: H}]}]\n"
	refused := func(want string) {
		t.Helper()
		before := tree(t, s.dir)
		if _, err := AddDeployment(t.Context(), filepath.Join(s.dir, "cmd", "My_App")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		sameTree(t, s.dir, before)
	}
	app := s.cd("cmd/My_App")
	app.write(t, "loopgen.yml", source)
	refused("in no module")
	s.write(t, "go.mod", "module m\ngo 1.26.2\n")
	refused("no main package")
	app.write(t, "main.go", "package main\n")
	refused("has no admin")
	app.write(t, "loopgen.yaml", source)
	refused("either could be the spec")
	testkit.Must(t, os.Remove(filepath.Join(app.dir, "loopgen.yaml")))
	if !HasSpec(app.dir) {
		t.Error("loopgen.yml is not taken for a spec")
	}
	app.write(t, "loopgen.yml", source+"admin: {}\n", "deploy", "a file")
	refused("not a directory")
	testkit.Must(t, os.Remove(filepath.Join(app.dir, "deploy")))

	p, err := AddDeployment(t.Context(), app.dir)
	testkit.Must(t, err)
	contains(t, strings.Join(p.Files, " "), "Dockerfile Dockerfile.dockerignore deploy/kubernetes.yaml deploy/my-app.service deploy/my-app.socket")
	contains(t, strings.Join(p.Notes, " "), "no shutdown.drain_delay")
	contains(t, app.read(t, "Dockerfile"), "-f cmd/My_App/Dockerfile", "-o /out/server ./cmd/My_App\n", "golang:1.26 ")
	app.write(t, "Dockerfile", "mine")
	refused("already has Dockerfile")
}
