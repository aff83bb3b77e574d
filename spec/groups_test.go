package spec

import (
	"fmt"
	"strings"
	"testing"
)

func nameOf(h Handler) string {
	name := h.Codec.Value
	if h.Type != nil {
		name = h.Type.Package + "." + h.Type.Name
	}
	for _, e := range h.With {
		name += fmt.Sprintf("(%s=%s)", e.Key.Value, e.Value.Text)
	}
	return name
}

// flat shows each route of h under its type, with what its policies set, from the outermost.
func flat(h Handler) (lines []string) {
	for _, owner := range append([]Handler{h}, h.Delegates...) {
		lines = append(lines, nameOf(owner))
		for _, r := range owner.Routes {
			line := []string{fmt.Sprint(" ", r.Order, " ", r.Key.Text, " -> ", r.Method.Value)}
			for _, p := range r.Policy.Chain()[1:] {
				line = append(line, settingsOf(p)...)
			}
			lines = append(lines, strings.Join(line, ", "))
		}
	}
	return lines
}

func settingsOf(p *Policy) (all []string) {
	for _, stage := range p.Use {
		all = append(all, "use "+nameOf(stage))
	}
	for _, m := range p.Middleware {
		all = append(all, "middleware "+nameOf(m))
	}
	if p.TimeoutPos.IsValid() {
		all = append(all, "timeout "+p.Timeout.String())
	}
	if p.MaxBodyPos.IsValid() {
		all = append(all, fmt.Sprint("max_body ", p.MaxBody))
	}
	return all
}

func TestGroups(t *testing.T) {
	h := parse(t, readFile(t, "testdata/groups.yaml")).Listeners[0].Handlers[1]
	checkSame(t, settingsOf(h.Policies[0]), []string{"use json", "use ./auth.Limit(rate=5)", "middleware ./audit.Log", "timeout 5s", "max_body 1048576"})
	const orders = ", use ./auth.Bearer, timeout 2s"
	checkSame(t, flat(h), []string{
		"./handler.API",
		" 1 GET /ping -> Ping",
		" 11 /orders/health -> Ping" + orders,
		"./orders.API",
		" 3 POST /orders -> Create" + orders + ", max_body 65536",
		" 4 GET /orders/{id} -> Get" + orders,
		" 5 HEAD /orders/{id}/ -> Get" + orders,
		" 6 DELETE /orders/{id} -> Delete" + orders + ", use ./auth.Admin, middleware ./audit.Trail(verb=delete), timeout 0s",
		" 13 GET admin.example.com/ -> Index",
		"./orders.Items(page=20)",
		" 8 GET /orders/{id}/items -> List" + orders,
		" 9 default -> Missing" + orders,
	})
}
