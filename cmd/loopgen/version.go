package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
)

var versionCommand = &command{
	name:    "version",
	summary: "print loopgen's version",
	about: `Version prints the version of loopgen's module, and the Go version and platform
that it was built with. A build from a directory may have none, and says (devel).`,
	example: `loopgen version
go tool loopgen version    (the one that this module requires)`,
	setup: func(*flag.FlagSet) action {
		return func(_ []string, stdout, _ io.Writer) error {
			info, ok := debug.ReadBuildInfo()
			if !ok {
				return errors.New("this loopgen was built without module information")
			}
			_, err := fmt.Fprintf(stdout, "loopgen %s %s %s/%s\n", versionOf(info.Main), info.GoVersion, runtime.GOOS, runtime.GOARCH)
			return err
		}
	},
}

// versionOf names the code that was built, which a replace directive decides.
func versionOf(m debug.Module) string {
	if m.Replace != nil {
		m = *m.Replace
	}
	return cmp.Or(m.Version, "(devel)")
}
