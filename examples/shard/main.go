// Command shard is a Redis proxy that spreads keys over several servers.
//
//	shard -upstream localhost:7001,localhost:7002 &
//	redis-cli -p 6381 set greeting hello
//
// A key belongs to the server at its CRC-32 modulo their number, so another list, or
// another order, moves the keys. The routes in loopgen.yaml are its commands. One with
// several keys is refused unless they share a server. It speaks RESP2, and has no
// transactions, blocking commands, subscriptions or passwords.
//
// A command gets -ERR if its server is down, or has not answered in 2 seconds. It is
// never sent again, but it may have been applied, or be applied later.
package main

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/generated/shard"
)

//go:generate go tool loopgen generate

func main() {
	upstream := flag.String("upstream", "", "the Redis servers' `addresses`, with commas between: host:port, or unix://path")
	shard.Main(func(config *shard.Config) (err error) {
		config.Upstreams, err = parseUpstreams(*upstream)
		return err
	})
}

func parseUpstreams(list string) ([]string, error) {
	if list == "" {
		return nil, errors.New("-upstream is required, as in -upstream localhost:7001,localhost:7002")
	}
	addrs := strings.Split(list, ",")
	for _, addr := range addrs {
		if !isAddress(addr) {
			return nil, fmt.Errorf("-upstream: %q is not host:port, with a port from 1 to 65535, or unix://path", addr)
		}
	}
	return addrs, nil
}

func isAddress(addr string) bool {
	if path, ok := strings.CutPrefix(addr, "unix://"); ok {
		return path != ""
	}
	host, port, err := net.SplitHostPort(strings.TrimPrefix(addr, "tcp://"))
	if err != nil || strings.ContainsAny(host, " /") {
		return false
	}
	n, err := strconv.ParseUint(port, 10, 16)
	return err == nil && n > 0
}
