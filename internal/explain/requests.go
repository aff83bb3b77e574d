package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// replyFacts are the replies: that are in effect, or nil if no request outlasts its callback.
func (s section) replyFacts() []string {
	r := s.pipeline.Requests
	if r == nil {
		return nil
	}
	facts := []string{shown(r.Var("in_flight"), r.InFlight) + " in flight"}
	if r.Blocking > 0 {
		facts = append(facts, fmt.Sprint(r.Blocking, " of them blocking"))
	}
	if r.Ordered {
		facts = append(facts, "in the order of the requests")
	} else if r.InFlight > 1 {
		facts = append(facts, "in any order")
	}
	if r.Timeout == 0 && r.Var("timeout") == nil {
		facts = append(facts, "no timeout")
	} else {
		facts = append(facts, "timeout "+shown(r.Var("timeout"), r.Timeout))
	}
	switch {
	case s.listener != nil && s.listener.UDP:
	case s.pipeline.CancelOnEOF:
		facts = append(facts, "cancelled at EOF")
	default:
		facts = append(facts, "finished after EOF")
	}
	return facts
}

// poolFacts returns nil for a client that has no pool.
func poolFacts(p *plan.Plan, c *plan.Client) []string {
	pool := c.Pool
	if pool == nil {
		return nil
	}
	match := "matched by order"
	if pool.ID != nil {
		match = fmt.Sprintf("matched by %s (%d bits)", pool.ID.Request.Name(), pool.ID.Bits)
	}
	return []string{
		fmt.Sprintf("loop.Pool[%s, %s], %s", gotype.String(pool.Req), gotype.String(pool.Rep), match),
		fmt.Sprintf("for each loop and address: connections %s, pending calls %s",
			shown(pool.Var("per_loop"), pool.PerLoop), shown(pool.Var("max_pending"), pool.MaxPending)),
		fmt.Sprintf("timeout %s, idle timeout %s", shown(pool.Var("timeout"), pool.Timeout), shown(pool.Var("idle_timeout"), pool.IdleTimeout)),
		"reached by " + strings.Join(append(takers(p, c), "Server."+c.Method), ", "),
	}
}

// takers lists the constructors that are given c's pool.
func takers(p *plan.Plan, c *plan.Client) (names []string) {
	for _, v := range p.Built {
		if v.Constructor == nil {
			continue
		}
		name := v.Constructor.Func.Pkg().Name() + "." + v.Constructor.Func.Name()
		if slices.ContainsFunc(v.Constructor.Args, func(arg plan.Arg) bool { return arg.Client == c }) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
