package typed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/typed/fixture"
)

func many(element string, n int) string {
	return "[" + strings.Repeat(element+",", n-1) + element + "]"
}

func TestASmallBodyCannotTakeMuchMemory(t *testing.T) {
	c := start(t)
	var entries []string
	for i := range 20_000 {
		entries = append(entries, fmt.Sprintf(`"%d":{}`, i))
	}
	for _, body := range []string{
		`{"List":` + many("{}", 20_000) + "}",
		`{"Pointers":` + many("{}", 20_000) + "}",
		`{"Embedded":` + many(`{"Lines":[]}`, 20_000) + "}",
		`{"ByName":{` + strings.Join(entries, ",") + "}}",
	} {
		if r, got := c.do(request("POST /pages", body)); r.StatusCode != 400 || !strings.Contains(got, "too many values") {
			t.Errorf("%.30s: got %d %s", body, r.StatusCode, got)
		}
	}
	c.gets(request("POST /pages", `{"List":`+many("{}", 5000)+"}"), "200 5000")
}

func TestAnInputOffTheLoopCountsAgainstMaxBuffered(t *testing.T) {
	c := start(t)
	for range 10 { // so each is given back
		c.gets(request("POST /pages/later", `{"List":`+many("{}", 1000)+"}"), "200 1000")
	}
	large := `{"List":` + many("{}", 5000) + "}"
	c.another().Send(request("POST /pages/held", large)) // which, as the first, may go over
	<-fixture.Holding
	defer func() { <-fixture.Holding }()
	if r, got := c.do(request("POST /pages/later", large)); r.StatusCode != 503 {
		t.Errorf("got %d %s", r.StatusCode, got)
	}
}
