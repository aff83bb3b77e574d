// Orders is a service to copy from: typed routes on PostgreSQL, with auth on a group,
// validation, readiness and an OpenAPI document. README.md says how to run it.
package main

import "github.com/loopgen/loopgen/examples/orders/generated"

//go:generate go tool loopgen generate
//go:generate go tool loopgen openapi -o openapi/openapi.json -version 1.0.0

func main() { generated.Main() }
