package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/project"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/templates/scaffold"
)

// What init makes is tested in internal/project, with real binaries.

func TestInitMistakes(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Must(t, os.WriteFile("main.go", nil, 0o666))
	for args, mistake := range map[string]string{
		"init":                   "init needs a directory",
		"init a b":               `unexpected argument "b"`,
		"init a -template htpp":  `unknown template "htpp"; did you mean http?`,
		"init -template redis a": `unknown template "redis"; expected line, frames, resp, http, grpc, udp or proxy`,
		"init a -replace .":      "-replace: ",
	} {
		expect(t, args, 2, "", "loopgen: "+mistake)
	}
	expect(t, "init .", 1, "", "loopgen: . already has main.go\n")
}

func TestInitHelpListsTheTemplates(t *testing.T) {
	for _, name := range scaffold.Names {
		if !strings.Contains(initCommand.help(), "\n  "+name+" ") {
			t.Errorf("the help lacks %s", name)
		}
	}
}

func TestInitPrintsACdThatWorks(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, dir := range []string{"plain", "my app", "it's $HOME", "-v", "~", "größe"} {
		testkit.Must(t, os.Mkdir(dir, 0o777))
		_, rest, _ := strings.Cut(whatNext(dir, &project.Project{}), "  cd ")
		arg, _, _ := strings.Cut(rest, "\n")
		if out, err := exec.Command("sh", "-c", "cd "+arg+" && pwd").CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "/"+dir+"\n") {
			t.Errorf("cd %s: %v, %s", arg, err, out)
		}
	}
}
