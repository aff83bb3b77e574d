package vet

import (
	"fmt"

	"github.com/loopgen/loopgen/internal/diag"
)

// checkRivals warns of a constructor's parameter whose key in with: goes to a field of
// the same name, which is set too late for the constructor.
func (c *checker) checkRivals() {
	for _, built := range c.plan.Built {
		if built.Constructor == nil || !c.isOwn(built.Constructor.Func.Pkg()) {
			continue
		}
		f := built.Constructor.Func
		for i, arg := range built.Constructor.Args {
			param := f.Signature().Params().At(i)
			if arg.Rival == nil || c.ignored[c.lineOf(param.Pos())] {
				continue
			}
			d := &diag.Diagnostic{Pos: c.Position(param.Pos())}
			d.Message = fmt.Sprintf("%s does not get the %s of with:, but Config.%s", f.Name(), param.Name(), arg.Field)
			c.found[param.Pos()] = d.Notef(c.Position(arg.Rival.Pos()), "with: sets the field %s, after %s has run", arg.Rival.Name(), f.Name()).
				Hintf("unexport or rename the field, and the key goes to the parameter; or if this is meant, end the line with //%s", directive)
		}
	}
}
