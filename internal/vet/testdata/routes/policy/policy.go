// Package policy is not named by the spec.
package policy

import "github.com/loopgen/loopgen/runtime/codec/http1"

func Destructive(pattern string) bool {
	return pattern == "DELETE /orders/{id}" // want no route is
}

type Checker interface{ Check(http1.Request) bool }

type Strict struct{}

func (Strict) Check(r http1.Request) bool {
	return r.Pattern() == "GET /secret" // want no route is
}

func Param(r http1.Request, name string) string { return string(r.PathValue(name)) }
