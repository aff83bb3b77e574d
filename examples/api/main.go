// Api is an HTTP service with a route of each kind. Open it in a browser, or try
//
//	curl localhost:8080/plaintext
//	curl 'localhost:8080/download?lines=5'
//	curl localhost:8080/notes -H 'Authorization: Bearer demo' --json '{"text": "hello"}'
package main

import (
	"flag"

	"github.com/loopgen/loopgen/generated/api"
)

//go:generate go tool loopgen generate

func main() {
	token := flag.String("token", "demo", "the bearer `token` of the one user, demo")
	api.Main(func(c *api.Config) error {
		c.Users = map[string]string{"demo": *token}
		return nil
	})
}
