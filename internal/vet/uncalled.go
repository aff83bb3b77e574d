package vet

import (
	"fmt"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// checkUncalled warns of a New that looks like the constructor of a value which
// the server leaves empty.
func (c *checker) checkUncalled() {
	for _, v := range c.plan.Built {
		name := v.Name()
		if v.Constructor != nil || !c.isOwn(name.Pkg()) {
			continue
		}
		if f := plan.PlainNew(name); f != nil && !c.ignored[c.lineOf(f.Pos())] {
			d := &diag.Diagnostic{Pos: c.Position(f.Pos()), Message: fmt.Sprintf("the server does not call New, which has parameters, so its %s starts empty", name.Name())}
			c.found[f.Pos()] = d.Hintf("name it New%s, or, if it is not for the server, end the line with //%s", gotype.Exported(name.Name()), directive)
		}
	}
}
