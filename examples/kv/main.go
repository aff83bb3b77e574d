// Command kv is a cache that Redis clients can use, in RESP2 or RESP3.
//
//	kv &
//	redis-cli -p 6380 set greeting hello ex 60
//
// It has one database of strings, and publish and subscribe. The routes in
// loopgen.yaml are its commands, which answer as those of Redis 7.0 do. It has no
// persistence, eviction or passwords.
//
// # Limits
//
//	Keys and values          -maxmemory, 1 GiB   SET and INCR get an OOM error
//	A command                64 MiB, 2^20 args   a protocol error, and a close
//	An inline command        64 KiB              a protocol error, and a close
//	Unread replies           512 MiB a client    the client is dropped, or sooner at max_buffered
//	Unread messages          32 MiB a client     the subscriber is dropped
//	Subscriptions            16 MiB a client     SUBSCRIBE gets an error
//	A client's name          64 KiB              an error
//	Connections              10,000              max_connections in loopgen.yaml
//
// A key or a subscription counts as its length and 128 bytes.
package main

import (
	"flag"

	"github.com/loopgen/loopgen/examples/kv/store"
	"github.com/loopgen/loopgen/generated/kv"
)

//go:generate go tool loopgen generate

func main() {
	maxMemory := flag.Int64("maxmemory", store.DefaultMaxMemory, "refuse writes once keys and values take this many `bytes`")
	kv.Main(func(config *kv.Config) error {
		config.MaxMemory = *maxMemory
		return nil
	})
}
