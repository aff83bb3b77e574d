// Command statsd adds up counters and timers, and prints them at an interval.
//
//	statsd -interval 1s &
//	printf 'hits:1|c\nquery:12.5|ms' | nc -u -w1 127.0.0.1 8125
package main

import (
	"flag"
	"os"
	"time"

	"github.com/loopgen/loopgen/generated/statsd"
)

//go:generate go tool loopgen generate

func main() {
	interval := flag.Duration("interval", 10*time.Second, "print the metrics this often")
	statsd.Main(func(config *statsd.Config) error {
		config.Interval, config.Output = *interval, os.Stdout
		return nil
	})
}
