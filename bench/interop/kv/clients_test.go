//go:build interop

package kv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

func startKV(t *testing.T) net.Addr {
	t.Helper()
	return rig.Example(t, "kv", "-threads", "4").Addr("kv")
}

func expect[T any](t *testing.T, cmd interface{ Result() (T, error) }, want T) {
	t.Helper()
	if got, err := cmd.Result(); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%v: got %#v and %v, want %#v", cmd, got, err, want)
	}
}

func TestGoRedis(t *testing.T) {
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("RESP", protocol), func(t *testing.T) {
			client := redis.NewClient(&redis.Options{
				Addr: startKV(t).String(), Protocol: protocol, ClientName: "test", PoolSize: 8,
				ReadTimeout: testkit.Patience, PoolTimeout: testkit.Patience,
				MaxRetries: -1, // a retry would hide a dropped connection
			})
			defer func() { testkit.Must(t, client.Close()) }()
			t.Run("handshake", func(t *testing.T) { handshake(t, client, protocol) })
			t.Run("keys", func(t *testing.T) { keys(t, client) })
			t.Run("pipelines", func(t *testing.T) { pipelines(t, client) })
			t.Run("pubsub", func(t *testing.T) { pubsub(t, client) })
		})
	}
}

func handshake(t *testing.T, client *redis.Client, protocol int) {
	ctx := t.Context()
	expect(t, client.Ping(ctx), "PONG")
	expect(t, client.Echo(ctx, "a\r\n\x00"), "a\r\n\x00")
	expect(t, client.ClientGetName(ctx), "test")
	expect(t, client.ConfigGet(ctx, "appendonly"), map[string]string{"appendonly": "no"})
	expect(t, client.InfoMap(ctx, "cluster"), map[string]map[string]string{"Cluster": {"cluster_enabled": "0"}})

	// go-redis falls back to RESP2 without a word.
	hello, err := client.Do(ctx, "HELLO").Result()
	if _, isMap := hello.(map[any]any); err != nil || isMap != (protocol == 3) {
		t.Errorf("HELLO gave %#v, %v", hello, err)
	}
	commands, err := client.Command(ctx).Result()
	testkit.Must(t, err)
	if get := commands["get"]; get == nil || !get.ReadOnly || get.FirstKeyPos != 1 {
		t.Errorf("COMMAND describes GET as %+v", get)
	}
}

func keys(t *testing.T, client *redis.Client) {
	ctx := t.Context()
	if err := client.Get(ctx, "k").Err(); !errors.Is(err, redis.Nil) {
		t.Errorf("a missing key gave %v", err)
	}
	large := strings.Repeat("\x00\r\n", 1<<20)
	expect(t, client.SetXX(ctx, "k", "v", 0), false)
	expect(t, client.SetNX(ctx, "k", large, time.Hour), true)
	expect(t, client.SetNX(ctx, "k", "v", 0), false)
	expect(t, client.Get(ctx, "k"), large)
	if ttl, err := client.TTL(ctx, "k").Result(); err != nil || ttl.Round(time.Hour) != time.Hour {
		t.Errorf("TTL gave %v, %v", ttl, err)
	}
	expect(t, client.Set(ctx, "k", "v", 0), "OK")
	expect(t, client.TTL(ctx, "k"), time.Duration(-1))
	expect(t, client.Expire(ctx, "k", time.Hour), true)
	expect(t, client.MGet(ctx, "k", "none"), []any{"v", nil})
	if err := client.Incr(ctx, "k").Err(); !redis.HasErrorPrefix(err, "value is not an integer") {
		t.Errorf("INCR of text gave %v", err)
	}
	expect(t, client.Exists(ctx, "k", "none"), int64(1))
	expect(t, client.Del(ctx, "k", "none"), int64(1))

	expect(t, client.Set(ctx, "brief", "v", 10*time.Millisecond), "OK")
	testkit.Eventually(t, "the key to expire", func() bool { return errors.Is(client.Get(ctx, "brief").Err(), redis.Nil) })
}

func pipelines(t *testing.T, client *redis.Client) {
	const workers, each = 8, 20000
	ctx := t.Context()
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			if _, err := client.Pipelined(ctx, func(p redis.Pipeliner) error {
				for range each {
					p.Incr(ctx, "n")
				}
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	expect(t, client.Get(ctx, "n"), fmt.Sprint(workers*each))
}

func pubsub(t *testing.T, client *redis.Client) {
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	sub := client.Subscribe(ctx, "news")
	defer func() { testkit.Must(t, sub.Close()) }()
	next := func(want any) {
		t.Helper()
		if got, err := sub.ReceiveTimeout(ctx, testkit.Patience); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v and %v, want %#v", got, err, want)
		}
	}
	next(&redis.Subscription{Kind: "subscribe", Channel: "news", Count: 1})
	expect(t, client.Publish(ctx, "news", "hello"), int64(1))
	next(&redis.Message{Channel: "news", Payload: "hello"})
	testkit.Must(t, sub.Ping(ctx, "there"))
	next(&redis.Pong{Payload: "there"})
	testkit.Must(t, sub.Unsubscribe(ctx))
	next(&redis.Subscription{Kind: "unsubscribe", Channel: "news"})
	expect(t, client.Publish(ctx, "news", "unheard"), int64(0))
}

// at returns the arguments that point one of Redis's tools at addr, and then more.
func at(t *testing.T, addr net.Addr, more ...string) []string {
	host, port, err := net.SplitHostPort(addr.String())
	testkit.Must(t, err)
	return append([]string{"-h", host, "-p", port}, more...)
}

func TestRedisCLI(t *testing.T) {
	addr := startKV(t)
	for _, test := range []struct{ args, input, want string }{
		{"set greeting hello ex 1000", "", "OK\n"},
		{"--no-raw mget greeting none", "", "1) \"hello\"\n2) (nil)\n"},
		{"-3 --no-raw config get save", "", "1# \"save\" => \"\"\n"},
		{"-x set text", "two\nlines", "OK\n"},
		{"--no-raw", "get text\nincr text\nping\n", "\"two\\nlines\"\n(error) ERR value is not an integer or out of range\nPONG\n"},
		{"--pipe", strings.Repeat("INCR n\r\n", 100000),
			"All data transferred. Waiting for the last reply...\nLast reply received from server.\nerrors: 0, replies: 100000\n"},
		{"get n", "", "100000\n"},
	} {
		if got := rig.Output(t, test.input, "redis-cli", at(t, addr, strings.Fields(test.args)...)...); got != test.want {
			t.Errorf("%s: got %q, want %q", test.args, got, test.want)
		}
	}

	listener := testkit.Run(t, "redis-cli", at(t, addr, "subscribe", "news")...)
	listener.Log.Await(t, "subscribe\nnews\n1\n")
	rig.Output(t, "", "redis-cli", at(t, addr, "publish", "news", "hello")...)
	listener.Log.Await(t, "message\nnews\nhello\n")
}

func TestRedisBenchmark(t *testing.T) {
	addr := startKV(t)
	for _, depth := range []string{"1", "16"} {
		// It exits with an error at the first error reply, and warns if CONFIG fails.
		out := rig.Output(t, "", "redis-benchmark", at(t, addr, "--csv", "-t", "ping,set,get,incr", "-c", "20", "-n", "3200", "-P", depth)...)
		var rows []string
		for line := range strings.Lines(out) {
			rows = append(rows, strings.Trim(strings.Split(line, ",")[0], `"`))
		}
		if want := []string{"test", "PING_INLINE", "PING_MBULK", "SET", "GET", "INCR"}; !slices.Equal(rows, want) {
			t.Errorf("%s in flight: want the rows %q, not:\n%s", depth, want, out)
		}
	}
	if got := rig.Output(t, "", "redis-cli", at(t, addr, "get", "counter:__rand_int__")...); got != "6400\n" {
		t.Errorf("6400 increments made %q", got)
	}
}
