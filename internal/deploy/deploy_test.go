package deploy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/spec"
)

// render takes the inside of each listener's mapping.
func render(t *testing.T, rest string, listeners ...string) (*Deployment, error) {
	t.Helper()
	source := "version: 1\nname: a\n" + rest + "\nlisteners:\n"
	for _, l := range listeners {
		source += "  - {handlers: [{type: H}], " + l + "}\n"
	}
	s, err := spec.Parse("loopgen.yaml", []byte(source))
	testkit.Must(t, err)
	return Render(s, Program{Name: "2fa_api", Dir: ".", Go: "1.26"})
}

func TestFilesFollowTheSpec(t *testing.T) {
	d, err := render(t, "admin: {}\nshutdown: {drain_delay: 1500ms, timeout: 1m}",
		"name: public_interface_a, address: 'localhost:9100', options: {backlog: 7}",
		"name: public_interface_b, address: 'udp4://:53'",
		"name: control, address: 'unix:///run/100%.sock', options: {mode: 660}")
	testkit.Must(t, err)
	const args = `["-listen", "public_interface_a=tcp://:9100", "-listen", "public_interface_b=udp4://:53", "-listen", "control=unix:///tmp/3.sock", "-admin", "0.0.0.0:9101"]`
	files := map[string]string{}
	for _, f := range d.Files {
		files[strings.TrimPrefix(f.Path, "deploy/")] = string(f.Content)
	}
	for name, wants := range map[string][]string{
		"Dockerfile": {"CMD " + args, "EXPOSE 9100/tcp 53/udp 9101/tcp\n", "--stop-timeout 67 "},
		"kubernetes.yaml": {
			"args: " + args, "terminationGracePeriodSeconds: 67\n", "ip_unprivileged_port_start", "{name: admin, containerPort: 9101,",
			`{name: "public-interfac", containerPort: 9100, protocol: TCP}`, `port: 53, targetPort: "public-interf-2", protocol: UDP}`,
		},
		"app-2fa-api.service":                   {"TimeoutStopSec=67\n", "-admin 127.0.0.1:9101\n", "Sockets=app-2fa-api-control.socket\n"},
		"app-2fa-api-public-interface-a.socket": {"ListenStream=127.0.0.1:9100\nFileDescriptorName=public_interface_a\nBacklog=7\n"},
		"app-2fa-api-public-interface-b.socket": {"ListenDatagram=0.0.0.0:53\n"},
		"app-2fa-api-control.socket":            {"ListenStream=/run/100%%.sock\nFileDescriptorName=control\nSocketMode=0660\nService="},
	} {
		for _, want := range wants {
			if !strings.Contains(files[name], want) {
				t.Errorf("want %q in %s:\n%s", want, name, files[name])
			}
		}
	}
}

func TestAListenerWithNoAddress(t *testing.T) {
	d, err := render(t, "admin: {}", "name: control, address: 2121", "name: passive, address: none", "name: media, address: 'udp://none'")
	testkit.Must(t, err)
	for _, f := range d.Files {
		if text := f.Path + string(f.Content); strings.Contains(text, "passive") || strings.Contains(text, "media") {
			t.Errorf("a listener with no address is in %s", text)
		}
	}
	if notes := strings.Join(d.Notes, " "); !strings.Contains(notes, "publish the ports") {
		t.Errorf("the notes are %q", notes)
	}
}

// At boot, the interface may not have its address yet.
func TestGivenAddressesBindAtBoot(t *testing.T) {
	for _, c := range []struct {
		address          string
		freeBind, online bool
	}{
		{"192.0.2.1:%d", true, true},
		{"[2001:db8::1]:%d", true, true},
		{"127.0.0.1:%d", true, false},
		{"localhost:%d", true, false},
		{"0.0.0.0:%d", false, false},
		{"[::]:%d", false, false},
		{":%d", false, false},
	} {
		d, err := render(t, fmt.Sprintf("admin: {address: '"+c.address+"'}", 9100), fmt.Sprintf("address: '"+c.address+"'", 80))
		testkit.Must(t, err)
		service, socket := string(d.Files[3].Content), string(d.Files[4].Content)
		if strings.Contains(socket, "\nFreeBind=yes\n") != c.freeBind {
			t.Errorf("%s: want FreeBind %t in:\n%s", c.address, c.freeBind, socket)
		}
		if strings.Contains(service, "\nWants=network-online.target\nAfter=network-online.target\n") != c.online {
			t.Errorf("%s: want network-online.target %t in:\n%s", c.address, c.online, service)
		}
	}
}

func TestRefusals(t *testing.T) {
	for address, want := range map[string]string{
		":0":               "port 0",
		"127.0.0.2:9200":   "port 9200 is used twice",
		"example.com:80":   "give an IP address",
		"unix://app.sock":  "give an absolute path",
		`unix:///run/app\`: "give an absolute path",
	} {
		_, err := render(t, "admin: {address: 9200}", "address: '"+address+"'")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "loopgen.yaml:") {
			t.Errorf("%s: got %v, want a position and %q", address, err, want)
		}
	}
}

func TestLabel(t *testing.T) {
	for name, want := range map[string]string{"My__App.v2": "my-app-v2", "7": "app-7", "_": "app", "fourteen-chars-x": "fourteen-chars"} {
		if got := label(name, maxPortName); got != want {
			t.Errorf("label(%q) = %q, want %q", name, got, want)
		}
	}
}
