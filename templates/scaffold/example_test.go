package scaffold_test

import (
	"fmt"
	"log"

	"github.com/loopgen/loopgen/templates/scaffold"
)

func ExampleRender() {
	s, err := scaffold.Render("line", scaffold.Data{Name: "hello", Package: "example.com/hello"})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range s.Files {
		fmt.Println(f.Path)
	}
	// Output:
	// loopgen.yaml
	// main.go
	// handler/echo.go
	// main_test.go
	// loopgen.schema.json
}
