package spec_test

import (
	"fmt"
	"log"

	"github.com/loopgen/loopgen/spec"
)

func ExampleParse() {
	s, err := spec.Parse("loopgen.yaml", []byte(`version: 1
name: echo
listeners:
  - address: 7000
    handlers: [codec: line, type: Echo]
`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Name.Value, s.Listeners[0].Network, s.Shutdown.Timeout)
	// Output: echo tcp 15s
}
