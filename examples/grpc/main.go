// Grpc is a gRPC service with a REST route on the same port. Try
//
//	grpcurl -plaintext localhost:8080 describe stock.v1.Stock
//	grpcurl -plaintext -H 'Authorization: Bearer demo' -d '{"sku": "bolt", "count": 5}' localhost:8080 stock.v1.Stock/Receive
//	grpcurl -plaintext -H 'Authorization: Bearer demo' -d '{"sku": "bolt"}' localhost:8080 stock.v1.Stock/Watch
//	curl -H 'Authorization: Bearer demo' localhost:8080/stock/bolt
//
// The Go files under proto are committed. After a change to stock.proto, run buf generate
// here, which builds its two plugins with go run, and then go generate.
package main

import (
	"flag"

	server "github.com/loopgen/loopgen/generated/grpc"
)

//go:generate go tool loopgen generate

func main() {
	token := flag.String("token", "demo", "the bearer `token` of the one user, demo")
	server.Main(func(c *server.Config) error {
		c.Users = map[string]string{"demo": *token}
		return nil
	})
}
