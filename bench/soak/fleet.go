package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	clients = 2 // workers for each dialect
	token   = "soak"
)

// An example is a server and the traffic that it gets.
type example struct {
	name, listener string
	args           []string // in which $NAME is the address of an earlier example
	dialects       []dialect
	aside          func(*worker) error // what does not fit a dialect
	streams        *protocol           // nil for none
}

var examples = []example{
	{"echo", "echo", nil, []dialect{lines}, nil, nil},
	{"proxy", "proxy", []string{"-upstream", "$echo"}, []dialect{lines}, nil, nil},
	{"chat", "chat", nil, []dialect{chat}, overhear, nil},
	{"kv", "kv", []string{"-admin", "127.0.0.1:0"}, []dialect{redis}, publish, nil},
	{"shard", "shard", []string{"-upstream", "$kv"}, []dialect{sharded}, nil, nil},
	{"gateway", "devices", []string{"-tokens", ".", "-listen", "operators=127.0.0.1:0"}, []dialect{device}, command, nil},
	{"statsd", "statsd", []string{"-interval", "100ms"}, nil, count, nil},
	{"api", "api", []string{"-admin", "127.0.0.1:0", "-token", token}, []dialect{web, webSocket}, scrape, nil},
	{"api", "api", []string{"-admin", "127.0.0.1:0", "-token", token}, nil, scrape, &http2},
	{"grpc", "stock", []string{"-admin", "127.0.0.1:0", "-token", token}, nil, scrape, &stock},
}

// A fleet is all the examples and their clients.
type fleet struct {
	dir     string
	race    bool // the servers have the detector
	servers []*server
	workers []*worker
}

func (f *fleet) build(ctx context.Context) error {
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/loopgen/loopgen").Output()
	if err != nil {
		return fmt.Errorf("cannot find loopgen's source; run make soak in a clone: %w", err)
	}
	root, source, overlay := strings.TrimSpace(string(out)), filepath.Join(f.dir, "probe.go"), filepath.Join(f.dir, "overlay.json")
	args, added := []string{"build", "-C", root, "-buildvcs=false", "-overlay", overlay, "-o", f.dir}, map[string]string{}
	if f.race {
		args = append(args, "-race")
	}
	programs := []string{siteProgram}
	for _, e := range examples {
		programs = append(programs, "examples/"+e.name)
	}
	for _, dir := range programs {
		args = append(args, "./"+dir)
		added[filepath.Join(root, dir, "soak_probe.go")] = source
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{added})
	if err := errors.Join(err, os.WriteFile(overlay, text, 0o600), os.WriteFile(source, []byte(probe), 0o600)); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}

func (f *fleet) start() error {
	addrs := map[string]string{}
	for _, e := range examples {
		cmd := exec.Command(filepath.Join(f.dir, e.name), "-listen", e.listener+"=127.0.0.1:0", "-threads", "2")
		for _, arg := range e.args {
			cmd.Args = append(cmd.Args, os.Expand(arg, func(name string) string { return addrs[name] }))
		}
		cmd.Dir = f.dir
		s, err := startServer(e.name, cmd)
		if err != nil {
			return err
		}
		f.servers = append(f.servers, s)
		if addrs[e.name], err = s.addr(e.listener); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		add := func(d dialect, step func(*worker) error) {
			f.workers = append(f.workers, &worker{id: len(f.workers), server: s, addr: addrs[e.name], dialect: d, step: step})
		}
		for _, d := range e.dialects {
			add(d, (*worker).stand)
			for range clients {
				add(d, (*worker).visit)
			}
		}
		if p := e.streams; p != nil {
			s.name += "/h2"
			s.gauges[heap].slack = streamSlack
			add(dialect{}, p.stand)
			for range clients {
				add(dialect{}, p.visit)
			}
		}
		if e.aside != nil {
			add(dialect{}, e.aside)
		}
	}
	if err := f.startSites(); err != nil {
		return err
	}
	for _, w := range f.workers { // any of them could be a device
		if err := os.WriteFile(filepath.Join(f.dir, strconv.Itoa(w.id)), []byte(token), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) stop() (err error) {
	for _, w := range f.workers {
		if c := w.standing; c != nil {
			go c.closeAfterServer()
		}
	}
	for _, s := range f.servers { // echo before the proxy, whose tunnels end only with their ends
		err = errors.Join(err, s.stop())
	}
	return err
}
