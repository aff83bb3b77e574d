//go:build interop

package deploy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/deploy"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/spec"
)

// systemd-analyze only warns of a key or a value that it would ignore, so any
// output is a failure.
func TestSystemdTakesTheUnits(t *testing.T) {
	for name, listeners := range map[string]string{
		"one": `[{address: "127.0.0.1:7400", handlers: [{type: H}]}]`,
		"many": `[{name: a, address: "tcp6://[::1]:80", options: {backlog: 9}, handlers: [{type: H}]},
  {name: b, address: "udp://:53", options: {reuse_port: true}, handlers: [{type: H}]},
  {name: c, address: "unix:///run/100%.sock", handlers: [{type: H}]}]`,
	} {
		s, err := spec.Parse("loopgen.yaml", []byte("version: 1\nname: a\nadmin: {}\nlisteners: "+listeners))
		testkit.Must(t, err)
		d, err := deploy.Render(s, deploy.Program{Name: name, Dir: ".", Go: "1.26"})
		testkit.Must(t, err)
		dir, args := t.TempDir(), []string{"verify"}
		for _, f := range d.Files {
			if ext := filepath.Ext(f.Path); ext == ".service" || ext == ".socket" {
				unit := filepath.Join(dir, filepath.Base(f.Path))
				text := strings.ReplaceAll(string(f.Content), "/usr/local/bin/"+name, "/bin/true") // it has to exist
				testkit.Must(t, os.WriteFile(unit, []byte(text), 0o644))
				args = append(args, unit)
			}
		}
		if out := rig.Output(t, "", "systemd-analyze", args...); out != "" {
			t.Errorf("%s:\n%s", name, out)
		}
	}
}
