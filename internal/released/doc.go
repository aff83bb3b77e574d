// Package released holds the current code to what each release promised: that its
// programs work after go generate and the steps in CHANGELOG.md. Its tests need
// the build tag compat, which make compat gives.
//
// For each release, testdata has three files that are never edited:
//
//	NAME.txtar   specs, handlers and their tests, with no generated code
//	NAME.api     the exported names, as apidiff records them
//	NAME.exempt  those that are not for programs, and may change freely
//
// A type may move to another package if it leaves an alias, and keeps its members.
//
// To add a release:
//
//	go test -tags compat ./internal/released -run Freeze -freeze NAME
//
// # Upgrade steps
//
// Each step of the changelog that touches a release is an archive in
// testdata/NAME.upgrade, and they apply in the order of their names. A section
// edits the release's file of that name: each run of - lines is replaced, wherever
// it occurs, by the + lines after it. The section api lists the lines of apidiff
// that the step accounts for.
//
//	The changelog's words for the step.
//	-- examples/echo/main.go --
//	-echo.Config{Addr:
//	+echo.Config{PublicAddr:
//	-- api --
//	./runtime/loop.Old: removed
package released
