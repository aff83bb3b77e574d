// Package released holds the current code to what each release promised. Its
// tests need the build tag compat, which make compat gives.
//
// For each release, testdata has the public API as apidiff records it, and an
// archive of specs, handlers, generated servers and their tests. Neither is ever
// edited. To add a release:
//
//	go test -tags compat ./internal/released -run Freeze -freeze NAME
package released
