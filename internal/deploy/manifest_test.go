package deploy

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/loopgen/loopgen/internal/testkit"
)

type labels = map[string]string

type probe struct {
	HTTPGet struct{ Path, Port string } `yaml:"httpGet"`
}

type deployment struct {
	Spec struct {
		Selector struct {
			MatchLabels labels `yaml:"matchLabels"`
		}
		Template struct {
			Metadata struct{ Labels labels }
			Spec     struct {
				Containers []struct {
					Ports []struct {
						Name, Protocol string
						ContainerPort  int `yaml:"containerPort"`
					}
					Readiness probe `yaml:"readinessProbe"`
					Liveness  probe `yaml:"livenessProbe"`
				}
			}
		}
	}
}

type service struct {
	Spec struct {
		Selector labels
		Ports    []struct {
			Protocol   string
			TargetPort string `yaml:"targetPort"`
		}
	}
}

func TestManifestsReferToWhatExists(t *testing.T) {
	files, err := render(t, "admin: {}", "name: admin, address: ':80'", "name: 'no', address: 'udp://:80'")
	testkit.Must(t, err)
	var d deployment
	var s service
	documents := yaml.NewDecoder(bytes.NewReader(files.Files[2].Content))
	testkit.Must(t, errors.Join(documents.Decode(&d), documents.Decode(&s)))
	if err := documents.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		t.Errorf("after two documents: %v", err)
	}
	pod := d.Spec.Template
	if l := pod.Metadata.Labels; len(l) == 0 || !maps.Equal(l, d.Spec.Selector.MatchLabels) || !maps.Equal(l, s.Spec.Selector) {
		t.Errorf("a selector is not %v", l)
	}
	c, protocols, numbers := pod.Spec.Containers[0], map[string]string{}, map[string]int{}
	for _, p := range c.Ports {
		protocols[p.Name], numbers[p.Name] = p.Protocol, p.ContainerPort
	}
	if len(numbers) != 3 || len(s.Spec.Ports) != 2 {
		t.Errorf("the pod has %v, and the service %v", numbers, s.Spec.Ports)
	}
	for _, p := range s.Spec.Ports {
		if protocols[p.TargetPort] != p.Protocol || numbers[p.TargetPort] != 80 {
			t.Errorf("%v is no listener's port", p)
		}
	}
	for path, p := range map[string]probe{"/readyz": c.Readiness, "/healthz": c.Liveness} {
		if p.HTTPGet.Path != path || numbers[p.HTTPGet.Port] != defaultAdmin {
			t.Errorf("%v is not %s on the admin port", p, path)
		}
	}
}
