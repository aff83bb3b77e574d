package spec

import (
	"strings"

	"github.com/loopgen/loopgen/internal/scalar"
)

// modeForm is octal however it is written, as for chmod. YAML's own readers differ over
// 0660, so the schema takes any integer that one of them may make of a mode.
var modeForm = varying(shape{kind: "octal mode", schema: anyOf(integerSchema(0, 777), matching(scalar.OctalMode.String()))},
	scalar.Mode, parser(GoFileMode, "Mode"), "0600")

func (r *reader) checkMode(options block[ListenOptions], a address) {
	if options.set("mode") && a.variable != nil {
		a.variable.Parser = parser(GoString, "SocketFile")
	}
	if options.set("mode") && a.network == unix && strings.HasPrefix(a.text.Value, "@") {
		r.Errorf(options.keys["mode"].key, "mode means nothing for an abstract socket, which has no file").
			Notef(a.text.Pos, "the address is set here").
			Hintf("give the socket a path; or remove mode, and any user can connect")
	}
}
