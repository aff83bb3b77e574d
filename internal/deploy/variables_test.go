package deploy

import (
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/loopgen/loopgen/internal/testkit"
)

func TestVariablesAreListed(t *testing.T) {
	d, err := render(t, "admin: {address: ${ADMIN:-9200}}\nstate: [{type: S, scope: server, with: {dsn: ${DSN}, note: \"${NOTE:-a\\nb\\\\}\"}}]",
		"address: tcp://:${PORT:-8080}, options: {max_connections: ${MAX:-5}}")
	testkit.Must(t, err)
	var all strings.Builder
	for _, f := range d.Files {
		all.Write(f.Content)
		if strings.HasSuffix(f.Path, ".yaml") {
			testkit.Must(t, yaml.Unmarshal(f.Content, new(yaml.Node)))
		}
	}
	for _, want := range []string{
		`"tcp://:8080"`, "containerPort: 8080", "containerPort: 9200", "ListenStream=8080", "# PORT is not read here", " -e DSN ",
		`- {name: "DSN", valueFrom: {secretKeyRef: {name: "app-2fa-api", key: "DSN"}}}`, `# - {name: "MAX", value: ""}`,
		`#   NOTE: state[0].with.note (default "a\nb\\")`, "EnvironmentFile=/etc/app-2fa-api.env",
	} {
		if !strings.Contains(all.String(), want) {
			t.Errorf("no %s in\n%s", want, &all)
		}
	}
}

func TestAPortNeedsADefault(t *testing.T) {
	_, err := render(t, "admin: {}", "address: tcp://:${PORT}")
	if err == nil || !strings.Contains(err.Error(), "a default") {
		t.Errorf("got %v", err)
	}
}
