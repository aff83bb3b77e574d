package typed_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/typed/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// A client has one connection to a server of its own.
type client struct {
	*testkit.Client
	t      *testing.T
	in     *bufio.Reader
	server *fixture.Server
}

func start(t *testing.T) client {
	t.Helper()
	server, err := fixture.New(fixture.Config{Threads: 1, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, server)
	return client{t: t, server: server}.another()
}

// another returns a client of the same server.
func (c client) another() client {
	c.Client = testkit.Dial(c.t, c.server.Addr())
	c.in = bufio.NewReader(c.Client)
	return c
}

func request(methodAndTarget, body string, fields ...string) string {
	head := slices.Concat([]string{methodAndTarget + " HTTP/1.1", "Host: h", fmt.Sprint("Content-Length: ", len(body))}, fields)
	return strings.Join(head, "\r\n") + "\r\n\r\n" + body
}

func get(target string, fields ...string) string { return request("GET "+target, "", fields...) }

func (c client) do(request string) (*http.Response, string) {
	c.t.Helper()
	c.Send(request)
	r, err := http.ReadResponse(c.in, nil)
	testkit.Must(c.t, err)
	body, err := io.ReadAll(r.Body)
	testkit.Must(c.t, err)
	return r, string(body)
}

// gets checks the status and the body.
func (c client) gets(request, want string) {
	c.t.Helper()
	r, body := c.do(request)
	if got := strings.TrimSpace(fmt.Sprint(r.StatusCode, " ", body)); got != want {
		c.t.Errorf("%.200q:\n got %.1000s\nwant %s", request, got, want)
	}
}

// problems returns the fields of a 400, each as "name: error".
func (c client) problems(request string) (all []string) {
	c.t.Helper()
	r, body := c.do(request)
	var refusal struct {
		Fields []struct{ Name, Error string }
	}
	if err := json.Unmarshal([]byte(body), &refusal); err != nil || r.StatusCode != 400 {
		c.t.Errorf("%.200q: got %d %.500s", request, r.StatusCode, body)
	}
	for _, f := range refusal.Fields {
		all = append(all, f.Name+": "+f.Error)
	}
	return all
}

func (c client) refuses(request string, want ...string) {
	c.t.Helper()
	if got := c.problems(request); !slices.Equal(got, want) {
		c.t.Errorf("%.200q:\n got %q\nwant %q", request, got, want)
	}
}
