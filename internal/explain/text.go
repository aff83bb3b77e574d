package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// Text describes a server and its protocols for a terminal.
func Text(f *generate.File) string {
	var parts []string
	if f.Plan != nil {
		parts = append(parts, serverText(f.Plan))
	}
	for _, p := range f.Protocols {
		parts = append(parts, protocolText(p))
	}
	return strings.Join(parts, "\n")
}

func serverText(p *plan.Plan) string {
	var out page
	out.printf("server %s, in package %s\n", text(p.Spec.Name.Value), p.Output.Path)

	out.printf("\ngroups\n")
	var rows [][]string
	for _, g := range p.Groups {
		rows = append(rows, []string{text(g.Name.Value), strings.Join(groupFacts(g), ", ")})
	}
	out.table(rows)

	pool := p.Spec.Blocking
	out.printf("\nblocking pool, for Await and the methods that block\n  %s at once, %s waiting",
		shown(pool.Var("workers"), pool.Workers), shown(pool.Var("queue"), pool.Queue))
	if httpplan.HasNetHTTP(p.Pipelines()...) {
		out.printf("; %s net/http handlers at once", shown(pool.Var("net_http"), pool.NetHTTP))
	}
	out.printf("\n")

	if admin := p.Spec.Admin; admin != nil {
		out.printf("\nadmin\n  %s\n", cmp.Or(shown(admin.Var("address"), text(admin.Address.Value)), "off until it is given an address"))
	}
	out.variables(p.Spec)
	out.config(p.Params)
	if len(p.State) > 0 {
		out.printf("\nstate\n")
		rows = nil
		for _, s := range p.State {
			rows = append(rows, []string{gotype.String(s.Type), strings.Join(append(stateFacts(s), given(&s.Value, nil)...), ", ")})
		}
		out.table(rows)
	}
	out.shared(p.Shared)
	for _, s := range sections(p) {
		out.section(s)
	}
	return out.String()
}

type page struct{ strings.Builder }

func (p *page) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

// table aligns the cells of rows, and indents them.
func (p *page) table(rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // into memory
	for line := range strings.Lines(aligned.String()) {
		p.printf("  %s\n", strings.TrimRight(line, " \n"))
	}
}

func (p *page) config(params []*plan.Param) {
	if len(params) == 0 {
		return
	}
	var rows [][]string
	for _, param := range params {
		var users []string
		for _, f := range param.Users {
			users = append(users, f.Pkg().Name()+"."+f.Name())
		}
		rows = append(rows, []string{param.Field, gotype.String(param.Type), "for " + strings.Join(users, ", ")})
	}
	p.printf("\nfields of Config that constructors take\n")
	p.table(rows)
}

func (p *page) shared(all []*plan.Shared) {
	var rows [][]string
	for _, s := range all {
		if s.Value != nil {
			rows = append(rows, []string{s.Label, strings.Join(append([]string{"one for the server"}, given(s.Value, nil)...), ", ")})
		}
	}
	if rows != nil {
		p.printf("\nmiddleware\n")
		p.table(rows)
	}
}

func (p *page) section(s section) {
	p.printf("\n%s\n", s.title)
	if len(s.facts) > 0 {
		p.printf("  %s\n\n", strings.Join(s.facts, ", "))
	}
	rows, notes := [][]string{{"HANDLER", "ROLE", "TAKES", "YIELDS", "ACCEPTS", "WRITES", "EVENTS"}}, [][]string(nil)
	for _, h := range s.pipeline.All() {
		yields, accepts := onwards(s.pipeline, h)
		rows = append(rows, []string{
			h.Label, role(s.pipeline, h), gotype.String(h.In), yields, accepts, gotype.String(h.Writer.Type), s.events(h),
		})
		for _, what := range given(&h.Value, s.pipeline) {
			notes = append(notes, []string{h.Label + " is " + what})
		}
	}
	p.table(rows)

	rows = [][]string{{"MESSAGE", "METHOD", "RUNS", ""}}
	for _, r := range s.routes() {
		if rows = append(rows, []string{r.key, r.Method, r.where(), r.guards}); r.guards != "" {
			rows[0][3] = "BEHIND"
		}
	}
	if s.pool != nil {
		rows = nil
		for _, fact := range s.pool {
			rows = append(rows, []string{fact})
		}
	}
	p.printf("\n")
	p.table(rows)
	if facts := s.replyFacts(); facts != nil {
		p.printf("\n  replies: %s\n", strings.Join(facts, ", "))
	}
	if len(notes) > 0 {
		p.printf("\n")
		p.table(notes)
	}
}

// onwards returns the types that h yields and accepts.
func onwards(p *plan.Pipeline, h *plan.Handler) (yields, accepts string) {
	if i := slices.Index(p.Handlers, h); i >= 0 && h != p.Last() {
		return gotype.String(p.Handlers[i+1].In), gotype.String(p.Handlers[i+1].Writer.Type)
	}
	if i := slices.IndexFunc(p.Branches, func(b *plan.Branch) bool { return b.Stage == h }); i >= 0 {
		return gotype.String(p.Message(p.Branches[i])), gotype.String(h.Writer.Type)
	}
	return "-", "-"
}

// given says what v's constructor takes and what its with: sets, if anything.
func given(v *plan.Value, in *plan.Pipeline) (facts []string) {
	var all []string
	for _, u := range uses(v, in) {
		all = append(all, u.what)
	}
	if len(all) > 0 {
		facts = append(facts, "given "+strings.Join(all, ", "))
	}
	if len(v.With) > 0 {
		facts = append(facts, "set with "+settings(v.With))
	}
	return facts
}
