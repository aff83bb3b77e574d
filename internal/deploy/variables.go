package deploy

import (
	"fmt"
	"slices"

	"github.com/loopgen/loopgen/spec"
)

// A variable is one of the environment, with all that the spec uses it for.
type variable struct {
	Name     string
	Uses     []string // each a key and its default, on one line
	Required bool
	Listens  bool // it is only in listeners' addresses, which flags and socket units replace
	Admin    bool // it is only in those and in admin's, which a container's flag replaces
}

func variablesOf(s *spec.Spec) (all []variable) {
	listens := map[string]bool{}
	for _, l := range s.Listeners {
		if v := l.Var("address"); v != nil && !l.Unbound() {
			listens[v.Key] = true
		}
	}
	admin := s.Admin.Var("address")
	for _, use := range s.Uses() {
		if len(all) == 0 || all[len(all)-1].Name != use.Name {
			all = append(all, variable{Name: use.Name, Listens: true, Admin: true})
		}
		v := &all[len(all)-1]
		v.Uses = append(v.Uses, use.Key+" ("+use.Need()+")")
		v.Required = v.Required || !use.HasDefault
		v.Listens = v.Listens && listens[use.Key]
		v.Admin = v.Admin && (listens[use.Key] || admin != nil && admin.Key == use.Key)
	}
	return all
}

// NeedsVariables reports whether the program cannot start on the spec's defaults alone.
func (v view) NeedsVariables() bool {
	return slices.ContainsFunc(v.Variables, func(each variable) bool { return each.Required })
}

// checkDefaults refuses a variable with no default where the files have to state the value.
func checkDefaults(s *spec.Spec) error {
	stated := []*spec.Variable{s.Admin.Var("address"), s.Shutdown.Var("drain_delay"), s.Shutdown.Var("timeout")}
	for _, l := range s.Listeners {
		stated = append(stated, l.Var("address"), l.Options.Var("mode"))
	}
	if i := slices.IndexFunc(stated, (*spec.Variable).Unknown); i >= 0 {
		return fmt.Errorf("%s: the manifests and the units have to state %s; give each variable in it a default, as in ${NAME:-default}", stated[i].Pos, stated[i].Key)
	}
	return nil
}

func variableNotes(s *spec.Spec) (notes []string) {
	if s.Shutdown.Var("drain_delay") != nil || s.Shutdown.Var("timeout") != nil {
		notes = append(notes, "The time allowed for a stop follows the defaults under shutdown. If you set longer ones, raise terminationGracePeriodSeconds and TimeoutStopSec.")
	}
	return notes
}
