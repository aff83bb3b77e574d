// Package project starts a new server for loopgen init: it writes a scaffold,
// makes its module depend on loopgen, and generates it.
//
// If the program itself is named handler, generated or proto, those directories go under
// internal/, where go build does not collide with them.
//
// # The module
//
// What init does depends on where DIR is:
//
//   - In no module: starts one, named after DIR in lower-case ASCII: My Café is my-cafe. A
//     name that Go has taken gains a suffix: time is time-server.
//   - In a module: adds a package, and the tool to its go.mod. It reports any version that
//     this raises, the go line's too, and drops no requirement.
//   - Under a go.work: also runs go work use for the module.
//   - Under a vendor/ directory's module or workspace: also runs go mod vendor or go work
//     vendor. If vendor/ was edited or stale, it leaves that command to you, and the module
//     does not build until then.
//
// # Which loopgen it gets
//
// A module that already requires or replaces loopgen keeps what it has. What any other gets
// depends on where the running loopgen came from:
//
//   - go install github.com/loopgen/loopgen/cmd/loopgen@VERSION, through a proxy or
//     straight from git: that version. GOPROXY and GOPRIVATE must still be as they were for
//     the install.
//   - go get -tool, run as go tool loopgen: that module's version, or its replace.
//   - A release binary: the version that it is stamped with.
//   - A clone, with go run, go build or go install ./cmd/loopgen: a replace with the
//     clone's absolute path.
//   - A clone that has since been deleted, or a build with -trimpath: the version of its
//     commit. With uncommitted changes or no version, init asks for -replace.
package project
