//go:build interop

package orders_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

var created = regexp.MustCompile(`,"created":"[^"]+"`)

type client struct {
	t    *testing.T
	base string
}

// do returns the status, any Location and the body, without its times.
func (c client) do(request, user, body string) string {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, strings.NewReader(body))
	testkit.Must(c.t, err)
	r.Header.Set("Authorization", "Bearer "+user+"-key")
	response, err := (&http.Client{Timeout: testkit.Patience}).Do(r)
	testkit.Must(c.t, err)
	text, err := io.ReadAll(response.Body)
	testkit.Must(c.t, err)
	testkit.Must(c.t, response.Body.Close())
	return strings.Join(strings.Fields(response.Status[:3]+" "+response.Header.Get("Location")+" "+created.ReplaceAllString(string(text), "")), " ")
}

func (c client) expect(request, user, body, want string) {
	c.t.Helper()
	if got := c.do(request, user, body); got != want {
		c.t.Errorf("%s as %s: got %s, want %s", request, user, got, want)
	}
}

func TestOrdersOnPostgreSQL(t *testing.T) {
	url := rig.Database(t)
	p := rig.Orders(t, url)
	c := client{t, "http://" + p.Addr("orders").String()}
	admin := client{t, "http://" + regexp.MustCompile(`admin=(\S+)`).FindStringSubmatch(p.Log.String())[1]}

	admin.expect("GET /readyz", "", "", "503 not ready: store.DB")
	rig.ApplySchema(t, url)
	testkit.Eventually(t, "readiness", func() bool { return strings.HasPrefix(admin.do("GET /readyz", "", ""), "200") })

	const (
		draft   = `{"note": "it's «fragile»", "items": [{"sku": "KB", "quantity": 2, "price_cents": 50}]}`
		rest    = `"customer":"ann","currency":"EUR","note":"it's «fragile»","items":[{"sku":"KB","quantity":2,"price_cents":50}],"total_cents":100}`
		missing = `404 {"error":"there is no such order"}`
	)
	c.expect("POST /orders", "ann", draft, `201 /orders/1 {"id":1,`+rest)
	c.expect("POST /orders", "ann", draft, `201 /orders/2 {"id":2,`+rest)
	c.expect("GET /orders/1", "ann", "", `200 {"id":1,`+rest)
	c.expect("GET /orders?limit=1", "ann", "", `200 [{"id":1,`+rest+"]")
	c.expect("GET /orders?after=1", "ann", "", `200 [{"id":2,`+rest+"]")
	c.expect("GET /orders", "bob", "", "200 []")
	c.expect("GET /orders/1", "bob", "", missing)
	c.expect("DELETE /orders/1", "ann", "", `403 {"error":"only admin may do that"}`)
	c.expect("DELETE /orders/1", "admin", "", "204")
	c.expect("DELETE /orders/1", "admin", "", missing)

	// The group's timeout ends a query that waits for a lock.
	holder := testkit.Run(t, "psql", url, "-c", "BEGIN", "-c", "LOCK orders", "-c", "SELECT pg_sleep(30)")
	holder.Log.Await(t, "LOCK TABLE")
	c.expect("GET /orders/2", "ann", "", `504 {"error":"Gateway Timeout"}`)
	testkit.Must(t, holder.Process.Signal(syscall.SIGINT))
	holder.ExitCode()
	c.expect("GET /orders/2", "ann", "", `200 {"id":2,`+rest)

	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	if code := p.ExitCode(); code != 0 {
		t.Errorf("the exit code is %d", code)
	}
}
