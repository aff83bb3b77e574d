// Package deploy derives a Dockerfile, systemd units and Kubernetes manifests
// from a spec.
//
// A stop is given drain_delay, timeout and 5 seconds. In a container a Unix socket's
// file moves to /tmp. Under systemd each address stays the spec's. Admin endpoints with
// no address get the first port from 9100 that no listener has. LimitNICE=, for a
// negative priority, is left to the user.
//
// The tests run the Dockerfile's go build in a vendored module, start the result with
// the container's arguments moved to loopback, and ask both probes through a SIGTERM.
// They parse the manifests, and make interop passes the units to systemd-analyze
// verify. One set of manifests was decoded strictly into the types of k8s.io/api
// v0.31.0, which the tests do not repeat. No image has been built, and the unit's
// sandbox is untried.
package deploy

import (
	"embed"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates/scaffold"
)

// margin is how much longer than the spec allows a stop may take before a kill.
const margin = 5 * time.Second

//go:embed *.tmpl
var sources embed.FS

// A Program is the main package to deploy. Its paths hold only the characters
// of an import path.
type Program struct {
	Name string // in lower-case ASCII
	Dir  string // relative to its module, with slashes
	Go   string // the language version, such as 1.26
}

// A Deployment is the files that deploy a program.
type Deployment struct {
	Files []scaffold.File // relative to the program's directory
	Notes []string        // what the files leave to the user
}

// view is what the templates see.
type view struct {
	Program
	Package    string // as go build takes it
	Dockerfile string // relative to the module
	Units      string // the directory of the units and manifests
	Shutdown   spec.Shutdown
	Margin     time.Duration
	Grace      int64 // in seconds
	container
	Sockets   []socket
	Variables []variable
	HostAdmin bool // the service has to give -admin
	Online    bool // the admin endpoints, which have no socket unit, need the network
}

// Render returns the files for a spec, or says what in it cannot be deployed.
func Render(s *spec.Spec, p Program) (*Deployment, error) {
	if s.Admin == nil {
		return nil, errors.New("the spec has no admin, which the probes need\n  add admin: {} to it, and run go generate and go mod tidy")
	}
	if err := checkDefaults(s); err != nil {
		return nil, err
	}
	v := view{Variables: variablesOf(s), Program: p, Package: ".", Dockerfile: path.Join(p.Dir, "Dockerfile"), Units: "deploy", Shutdown: s.Shutdown, Margin: margin}
	v.Name, v.HostAdmin = label(p.Name, maxLabel), s.Admin.Address.Value == ""
	v.Online = needsNetwork(s.Admin.Address.Value)
	v.Grace = int64((s.Shutdown.DrainDelay + s.Shutdown.Timeout + margin + time.Second - 1) / time.Second)
	if v.Name == v.Units { // go build cannot write over a directory
		v.Units = "deployment"
	}
	ignore := ".dockerignore"
	if p.Dir != "." { // the context is the module, and this name is read beside the Dockerfile
		v.Package, ignore = "./"+p.Dir, "Dockerfile.dockerignore"
	}
	var err error
	if v.container, err = containerOf(s); err != nil {
		return nil, err
	}
	if v.Sockets, err = socketsOf(s, v.Name); err != nil {
		return nil, err
	}
	d := &Deployment{Notes: append(notes(s), variableNotes(s)...)}
	err = errors.Join(
		add(d, "Dockerfile", "dockerfile", v),
		add(d, ignore, "dockerignore", v),
		add(d, path.Join(v.Units, "kubernetes.yaml"), "kubernetes", v),
		add(d, path.Join(v.Units, v.Name+".service"), "service", v),
	)
	for _, socket := range v.Sockets {
		err = errors.Join(err, add(d, path.Join(v.Units, socket.Unit), "socket", socket))
	}
	return d, err
}

func add[T view | socket](d *Deployment, name, source string, data T) error {
	source += ".tmpl"
	t, err := template.New(source).Funcs(template.FuncMap{"list": list}).ParseFS(sources, source)
	if err != nil {
		return err
	}
	var text strings.Builder
	err = t.Execute(&text, data)
	d.Files = append(d.Files, scaffold.File{Path: name, Content: []byte(text.String())})
	return err
}

// list returns JSON, which a Dockerfile and YAML both take.
func list(words []string) (string, error) {
	text, err := json.Marshal(words)
	return strings.ReplaceAll(string(text), `","`, `", "`), err
}

func notes(s *spec.Spec) (notes []string) {
	if s.Shutdown.DrainDelay == 0 {
		notes = append(notes, "The spec has no shutdown.drain_delay, so a stopping pod refuses the clients that are still sent to it.")
	}
	if s.HasTLS() {
		notes = append(notes, "The image has no TLS files of yours: mount them, and give the service LoadCredential=.")
	}
	if slices.ContainsFunc(s.Listeners, spec.Listener.Unbound) {
		notes = append(notes, "A listener with address: none has no port or socket unit here: publish the ports that the program binds.")
	}
	if len(s.Clients) > 0 {
		notes = append(notes, "Add any flag that says where to dial to CMD, args and ExecStart.")
	}
	return notes
}
