package spec

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
)

var octalMode = regexp.MustCompile(`^(?:0o?)?([0-7]{3})$`)

// modeForm is octal however it is written, as for chmod. YAML's own readers differ over
// 0660, so the schema takes any integer that one of them may make of a mode.
var modeForm = scalar(shape{kind: "octal mode", schema: anyOf(integerSchema(0, 777), matching(octalMode.String()))},
	func(v Value) (fs.FileMode, error) {
		digits := octalMode.FindStringSubmatch(v.word())
		if digits == nil {
			return 0, v.expected("three octal digits, such as 0660")
		}
		mode, err := strconv.ParseUint(digits[1], 8, 9)
		if mode&0o222 == 0 {
			return 0, fmt.Errorf("%s lets nobody connect, since that takes the permission to write", v.describe())
		}
		return fs.FileMode(mode), err
	})

func (r *reader) checkMode(options block[ListenOptions], a address) {
	if options.set("mode") && a.network == unix && strings.HasPrefix(a.text.Value, "@") {
		r.Errorf(options.keys["mode"].key, "mode means nothing for an abstract socket, which has no file").
			Notef(a.text.Pos, "the address is set here").
			Hintf("give the socket a path; or remove mode, and any user can connect")
	}
}
