package explain

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// Mermaid describes a server and its protocols as a flowchart. Solid arrows carry messages,
// and dotted ones lead to what something runs on, is given or holds.
func Mermaid(f *generate.File) string {
	c := &chart{groups: map[*plan.Group]string{}, state: map[*plan.State]string{}, pipelines: map[*plan.Pipeline]string{}}
	c.printf("flowchart LR\n")
	if f.Plan != nil {
		c.server(f.Plan)
	}
	for i, p := range f.Protocols {
		c.protocol(fmt.Sprint("m", i), p)
	}
	return c.String()
}

func (c *chart) server(p *plan.Plan) {
	for i, g := range p.Groups {
		c.groups[g] = fmt.Sprint("g", i)
		c.printf("  %s{{%s}}\n", c.groups[g], label(append([]string{"group " + text(g.Name.Value)}, groupFacts(g)...)...))
	}
	for i, s := range p.State {
		c.state[s] = fmt.Sprint("s", i)
		c.printf("  %s[(%s)]\n", c.state[s], label(append([]string{gotype.String(s.Type)}, stateFacts(s)...)...))
	}
	all := sections(p)
	for i, s := range all {
		c.pipelines[s.pipeline] = fmt.Sprint("p", i)
		c.pipeline(s)
	}
	// Mermaid puts a node into the subgraph that mentions it, so these come last.
	for _, s := range p.State {
		c.uses(c.state[s], &s.Value, nil)
	}
	for _, s := range all {
		c.ties(s)
	}
}

// A chart numbers its nodes, so that no name of the user's is ever an id.
type chart struct {
	page
	groups    map[*plan.Group]string
	state     map[*plan.State]string
	pipelines map[*plan.Pipeline]string // the socket; the ids of its handlers and routes begin with that
}

func (c *chart) pipeline(s section) {
	p, id := s.pipeline, c.pipelines[s.pipeline]
	c.printf("  subgraph %sbox[%s]\n", id, label(s.title))
	c.printf("    %s([%s])\n", id, label(append([]string{"socket"}, s.facts...)...))
	before := id
	for i, h := range p.Handlers {
		node, lines := fmt.Sprint(id, "h", i), []string{h.Label}
		if events := s.events(h); events != "" {
			lines = append(lines, events)
		}
		if h == p.Last() {
			lines = append(lines, s.pool...)
			if facts := s.replyFacts(); facts != nil {
				lines = append(lines, "replies: "+strings.Join(facts, ", "))
			}
		}
		c.printf("    %s[%s]\n", node, label(lines...))
		c.printf("    %s <-->|%s| %s\n", before, label("in: "+gotype.String(h.In), "out: "+gotype.String(h.Writer.Type)), node)
		before = node
	}
	nodes := map[*plan.Branch]string{nil: before}
	for i, b := range p.Branches {
		nodes[b] = fmt.Sprint(id, "b", i)
		c.printf("    %s <-->|%s| %s[%s]\n", nodes[b.Within], label("in: "+gotype.String(b.Stage.In)), nodes[b], label(b.Stage.Label))
	}
	// One node for each kind of route, since Mermaid draws at most 500 arrows.
	type place struct{ after, where string }
	var places []place
	lines := map[place][]string{}
	for _, r := range s.routes() {
		at := place{nodes[r.branch], r.where()}
		if lines[at] == nil {
			places = append(places, at)
		}
		lines[at] = append(lines[at], r.key+": "+strings.TrimSuffix(r.Method+" ("+r.guards+")", " ()"))
	}
	for i, at := range places {
		c.printf("    %s -->|%s| %sr%d[[%s]]\n", at.after, label(at.where), id, i, label(lines[at]...))
	}
	c.printf("  end\n")
}

func (c *chart) ties(s section) {
	p, id := s.pipeline, c.pipelines[s.pipeline]
	if l := s.listener; l != nil {
		if l.Accepts != nil {
			c.printf("  %s -.->|accepts| %s\n", c.groups[l.Accepts], id)
		}
		c.printf("  %s -.->|serves| %s\n", c.groups[l.Workers], id)
	}
	for i, h := range p.Handlers {
		c.uses(fmt.Sprint(id, "h", i), &h.Value, p)
	}
	for i, b := range p.Branches {
		c.uses(fmt.Sprint(id, "b", i), &b.Stage.Value, p)
	}
	for _, h := range p.Delegates { // which the last handler's node stands for
		c.uses(fmt.Sprint(id, "h", len(p.Handlers)-1), &h.Value, p)
	}
	for _, state := range services(p) {
		c.printf("  %s -.->|calls| %s\n", fmt.Sprint(id, "h", len(p.Handlers)-1), c.state[state])
	}
	for _, state := range p.State {
		if state.Constructor == nil {
			continue
		}
		for _, arg := range state.Constructor.Args {
			if u := p.Switches[arg.Switch]; u != nil {
				c.printf("  %s -.->|%s| %s\n", c.state[state], label("a Switcher to upgrade "+text(u.Name.Value)), c.pipelines[u.Pipeline])
			}
		}
	}
}

func (c *chart) uses(node string, v *plan.Value, in *plan.Pipeline) {
	for _, u := range uses(v, in) {
		if u.state != nil {
			c.printf("  %s -.-> %s\n", node, c.state[u.state])
		} else if u.target != nil {
			c.printf("  %s -.->|%s| %s\n", node, label(u.what), c.pipelines[u.target])
		}
	}
}

// markup is what Mermaid may read even inside quotes: HTML, Markdown, entities,
// directives, icons such as fa:fa-car, and a direction statement.
var markup = regexp.MustCompile(`: |\b_|_\b|[^\w .,/()\[\]=]`)

// label quotes lines, with the characters of any markup written by their numbers.
func label(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		line = markup.ReplaceAllStringFunc(line, func(s string) string {
			if s == ": " {
				return s
			}
			return fmt.Sprintf("#%d;", []rune(s)[0])
		})
		escaped[i] = strings.ReplaceAll(line, "direction ", "direction#32;")
	}
	return `"` + strings.Join(escaped, "<br>") + `"`
}
