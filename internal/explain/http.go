package explain

import (
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// patterns lists the routes of a pipeline that has patterns, with the fallbacks last.
func patterns(p *plan.Pipeline, h *httpplan.Pipeline) (all []route) {
	for _, r := range append(h.Routes[1:len(h.Routes):len(h.Routes)], h.Routes[0]) {
		row := route{key: text(r.Pattern), Call: r.Call.Call, branch: r.Branch, guards: guards(p, r)}
		switch {
		case r.Prefix != "":
			row.key = "otherwise under " + text(r.Prefix)
		case r.Pattern == "":
			row.key = "otherwise"
		}
		switch {
		case r.Method == "" && r.Number == 0 && r.Guards == nil:
			continue
		case r.RPC != nil:
			row.Method, row.Adapter = rpcLabel(r.RPC), r.RPC.Kind()+" gRPC"
		case r.Method == "":
			row.Method = "404 or 405"
		case r.Handler != p.Last():
			row.Method = r.Handler.Label + "." + r.Method
		}
		if r.Middleware != nil {
			row.Blocks, row.Adapter = true, "net/http"
		}
		all = append(all, row)
	}
	return all
}

// services lists the state whose methods are routes of p.
func services(p *plan.Pipeline) (all []*plan.State) {
	h := httpplan.Of(p)
	if h == nil {
		return nil
	}
	for _, r := range h.RPCs() {
		if s := r.RPC.Service.State; s != nil && !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	return all
}

func rpcLabel(r *httpplan.RPC) string {
	if r.Service.State == nil {
		return r.Service.Label
	}
	return r.Service.Label + "." + r.GoName()
}

// guards says what a request passes on its way to r, in order, and what limits it.
func guards(p *plan.Pipeline, r *httpplan.Route) string {
	var stages, middleware, facts []string
	for _, h := range p.Handlers {
		if h.Stage {
			stages = append(stages, h.Label)
		}
	}
	for _, h := range r.Branch.Stages() {
		stages = append(stages, h.Label)
	}
	for _, m := range r.Middleware {
		middleware = append(middleware, m.Label)
	}
	if stages != nil {
		facts = append(facts, strings.Join(stages, ", "))
	}
	if middleware != nil {
		facts = append(facts, "middleware "+strings.Join(middleware, ", "))
	}
	if from := r.Timeout; from != nil && (from.Timeout > 0 || from.Var("timeout") != nil) {
		facts = append(facts, "timeout "+shown(from.Var("timeout"), from.Timeout))
	}
	if from := r.MaxBody; from != nil {
		facts = append(facts, "max_body "+shown(from.Var("max_body"), size(from.MaxBody)))
	}
	if r.RPC != nil {
		facts = append(facts, "max_message "+shown(r.RPC.Entry.Var("max_message"), size(r.RPC.Entry.MaxMessage)))
	}
	return strings.Join(facts, "; ")
}

// size is a number of bytes, which prints as a spec would have it.
type size int

func (n size) String() string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if shift := 30 - 10*i; n > 0 && n%(1<<shift) == 0 {
			return strconv.Itoa(int(n>>shift)) + unit
		}
	}
	return strconv.Itoa(int(n))
}
