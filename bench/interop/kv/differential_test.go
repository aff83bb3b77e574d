//go:build interop

package kv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

// servers are kv and a real Redis. Their replies must be the same bytes, errors
// included, whose wording is that of Redis 7.0.
type servers struct{ kv, redis net.Addr }

func startBoth(t *testing.T) servers {
	t.Helper()
	addr := rig.FreeAddr(t)
	rig.Redis(t, addr, "--databases", "1")
	return servers{startKV(t), addr}
}

// A pair is a connection to each server.
type pair struct {
	t         *testing.T
	kv, redis *testkit.Client
}

func (s servers) dial(t *testing.T, protocol int) pair {
	p := pair{t, testkit.Dial(t, s.kv), testkit.Dial(t, s.redis)}
	hello := fmt.Sprintln("HELLO", protocol) // its reply names the server, so it is not compared
	ask(p.kv, hello)
	ask(p.redis, hello)
	return p
}

// ask returns all that arrives up to the end of the replies to input. It finds
// that end with an unknown command, which gets the same error in every mode.
func ask(c *testkit.Client, input string) string {
	c.Send(input + "the-end\n")
	var replies strings.Builder
	for line := c.Line(); !strings.HasPrefix(line, "-ERR unknown command 'the-end'"); line = c.Line() {
		replies.WriteString(line + "\n")
	}
	return replies.String()
}

// Keys are given a multiple of this many seconds to live, and TTL is rounded to
// one, so that the time which passes between the servers' replies plays no part.
const tick = 1000

var positive = regexp.MustCompile(`^:(\d+)\r\n$`)

func (p pair) same(input string) (reply string) {
	p.t.Helper()
	replies := [2]string{ask(p.kv, input), ask(p.redis, input)}
	for i, reply := range replies {
		if match := positive.FindStringSubmatch(reply); match != nil && strings.Contains(strings.ToUpper(input), "TTL") {
			seconds, err := strconv.ParseInt(match[1], 10, 64)
			testkit.Must(p.t, err)
			replies[i] = fmt.Sprintf(":%d ticks", (seconds+tick/2)/tick)
		}
	}
	if replies[0] != replies[1] {
		p.t.Errorf("%.300q\n   kv: %.300q\nredis: %.300q", input, replies[0], replies[1])
	}
	return replies[1]
}

// script is inline commands, with ; between those on a line.
const script = `
PING; ping hello; PING ""; PING a b; ECHO; ECHO "a\r\n\x00b"; ECHO a b; echo 'it\'s'
nope; nope a "b\r\nc" "d\x00e"; ""; "GET\x00" k; GETT k; ge k
GET; GET k; GET k k; SET; SET k; SET k v; GET k; SET "" ""; GET ""; DBSIZE; DBSIZE x
SET k 1 NX; SET j 1 XX; SET k 2 XX; SET k 3 GET; SET k 4 NX GET; SET j 4 XX GET; SET k 5 nx nx; SET k v NX XX
SET k v EX; SET k v EX 0; SET k v EX -1; SET k v EX x; SET k v EX 1.0; SET k v EX +1; SET k v PX 0; SET k v EXAT 0
SET k v EX 1000 PX 1000; SET k v EX 1000 EX 2000; TTL k; SET k v EX x EX 3000; TTL k; SET k v EX x NX XX
SET k v KEEPTTL; TTL k; SET k v KEEPTTL EX 1000; SET k v EX 1000 KEEPTTL; SET k v; TTL k; SET k v PX 5000000; TTL k
SET k v EX 9223372036854775807; SET k v EX 9223372036854775; SET k v PX 9223372036854775807; SET k v EXAT 9223372036854776
SET k v PXAT 1; GET k; SET k v; SET k v EXAT 1 GET; EXISTS k; SET k v ""
MGET; SET a 1; SET b 2; MGET a none b a; EXISTS; EXISTS a a none; DEL; DEL a a none; DEL a
INCR; INCR n; INCR n n; SET n -1; INCR n; GET n; SET n -0; INCR n; SET n 01; INCR n; SET n " 1"; INCR n; SET n ""; INCR n
SET n 9223372036854775806; INCR n; INCR n; SET n -9223372036854775808; INCR n; SET n 9223372036854775808; INCR n
SET n 1 EX 1000; INCR n; TTL n; TTL; TTL none; TTL n n
EXPIRE; EXPIRE b; EXPIRE none 1000; EXPIRE b x; EXPIRE none x; EXPIRE b x what; EXPIRE b 1 NX XX; EXPIRE b 1 GT LT; EXPIRE b 1 NX GT
EXPIRE b 9223372036854775807; EXPIRE b 9223372036854775; EXPIRE b -9223372036854775808; EXPIRE none 9223372036854775807
EXPIRE b 2000 XX; EXPIRE b 2000 GT; EXPIRE b 2000 LT; EXPIRE b 3000 NX; EXPIRE b 3000 gt; EXPIRE b 1000 xx lt; TTL b
EXPIRE b -1 GT; EXPIRE b 0; GET b; SET b 1; EXPIRE b -9223372036854775; GET b
SELECT; SELECT 0; SELECT 1; SELECT -1; SELECT x; SELECT 2147483648
HELLO 1; HELLO 4; HELLO x; HELLO 3 what; HELLO 3 AUTH default; HELLO 3 AUTH ann secret; HELLO 3 SETNAME; HELLO 3 SETNAME "a b"; GET none
CLIENT; CLIENT nope; CLIENT GETNAME; CLIENT GETNAME x; CLIENT SETNAME; CLIENT SETNAME "a b"; CLIENT SETNAME "\xff"; CLIENT ID x
CLIENT SETNAME ann; client getname; CLIENT SETNAME ""; CLIENT GETNAME
CONFIG; CONFIG nope; CONFIG GET; CONFIG GET save; CONFIG GET appendonl?; CONFIG GET databases; CONFIG GET nope; CONFIG GET SAVE
COMMAND nope; COMMAND COUNT x; COMMAND INFO nope; COMMAND DOCS nope; INFO nope; INFO cluster
PUBLISH; PUBLISH a; PUBLISH a m; SUBSCRIBE; UNSUBSCRIBE; UNSUBSCRIBE a b; SUBSCRIBE a b a ""
PING; PING x; PING x y; GET k; GET; nope; CLIENT GETNAME; CLIENT nope; PUBLISH a own; UNSUBSCRIBE a none ""; UNSUBSCRIBE; GET k
`

func TestScriptGetsRedisReplies(t *testing.T) {
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("RESP", protocol), func(t *testing.T) {
			p := startBoth(t).dial(t, protocol)
			for command := range strings.FieldsFuncSeq(script, func(r rune) bool { return r == ';' || r == '\n' }) {
				if p.same(command+"\r\n") == "" {
					t.Errorf("%s got no reply", command)
				}
			}
			long := strings.Repeat("x", 200)
			for _, command := range []string{long + " a", "nope " + long + " b", "nope " + strings.Repeat("abc ", 50), "CLIENT " + long, "EXPIRE k 1 " + long, "HELLO 3 " + long} {
				p.same(command + "\r\n")
			}
		})
	}
}

func TestConnectionsEndAsRedisEndsThem(t *testing.T) {
	s := startBoth(t)
	for _, input := range []string{
		"QUIT\r\n", "quit now\r\n", "SUBSCRIBE a\r\nQUIT\r\n",
		"*x\r\n", "*2147483648\r\n", "*1\r\n+PING\r\n", "*1\r\n$-1\r\n", "*1\r\n$x\r\n", "*1\r\n$01\r\n", "*1\r\n$9999999999\r\n",
		"ECHO \"a\r\n", "ECHO 'a'b\r\n", "*0\r\n*-1\r\n\r\nQUIT\r\n",
	} {
		var replies []string
		for _, addr := range []net.Addr{s.kv, s.redis} {
			c := testkit.Dial(t, addr)
			c.Send("PING\r\n" + input + "PING\r\n")
			replies = append(replies, c.Rest())
		}
		if replies[0] != replies[1] {
			t.Errorf("%q\n   kv: %q\nredis: %q", input, replies[0], replies[1])
		}
	}
}

// Three clients share a few keys and channels, so most commands meet what an
// earlier one left.
func TestRandomCommandsGetRedisReplies(t *testing.T) {
	const steps = 10000
	s := startBoth(t)
	clients := []pair{s.dial(t, 2), s.dial(t, 2), s.dial(t, 3)}
	r, refused := rand.New(rand.NewPCG(5, 0)), 0
	for step := range steps {
		i := r.IntN(len(clients))
		args := randomCommand(r, i > 0) // the first stays free to use keys in RESP2
		input := fmt.Sprintf("*%d\r\n", len(args))
		for _, arg := range args {
			input += fmt.Sprintf("$%d\r\n%s\r\n", len(arg), arg)
		}
		if args[0] == "TTL" {
			clients[i].same("") // takes the messages that would hide the number
		}
		if strings.HasPrefix(clients[i].same(input), "-") {
			refused++
		}
		if t.Failed() {
			t.Fatalf("at step %d, on client %d", step, i)
		}
	}
	if refused < steps/20 || refused > steps/2 {
		t.Errorf("%d of %d commands were refused: the mix is lopsided", refused, steps)
	}
}

func randomCommand(r *rand.Rand, maySubscribe bool) []string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	some := func(most int, one func() []string) (args []string) {
		for range r.IntN(most + 1) {
			args = append(args, one()...)
		}
		return args
	}
	key := func() []string { return []string{pick("a", "b", "c", "", "k\r\n\x00")} }
	value := func() string {
		return pick("0", "41", "-1", "007", "9223372036854775806", "", "text\r\n", strings.Repeat("v", r.IntN(1<<r.IntN(12))))
	}
	// No two times are the same, which would have GT and LT go by the clock.
	time := func(perSecond int64) string {
		if r.IntN(5) == 0 {
			return pick("0", "-1", "soon", "9223372036854775807")
		}
		return fmt.Sprint((1 + r.Int64N(1e8)) * tick * perSecond)
	}
	setOption := func() []string {
		return [][]string{{"NX"}, {"xx"}, {"GET"}, {"KeepTTL"}, {"EX", time(1)}, {"px", time(1000)}, {"PXAT", "1"}, {"EX"}}[r.IntN(8)]
	}

	name := pick("SET", "SET", "set", "GET", "MGET", "DEL", "EXISTS", "INCR", "iNcR", "EXPIRE", "TTL", "TTL", "PING", "ECHO", "PUBLISH")
	if maySubscribe && r.IntN(4) == 0 {
		name = pick("SUBSCRIBE", "UNSUBSCRIBE", "UNSUBSCRIBE", "UNSUBSCRIBE", "UNSUBSCRIBE")
	}
	args := append([]string{name}, key()...)
	switch strings.ToUpper(name) {
	case "UNSUBSCRIBE": // always with channels, since the order of "all" is left open
		return append(args, some(5, key)...)
	case "SET":
		args = append(append(args, value()), some(2, setOption)...)
	case "EXPIRE":
		args = append(append(args, time(1)), some(2, func() []string { return []string{pick("NX", "XX", "gt", "LT")} })...)
	case "MGET", "EXISTS":
		args = append(args, some(12, key)...)
	case "DEL":
		args = append(args, some(1, key)...)
	case "PUBLISH":
		args = append(args, value())
	}
	switch r.IntN(40) {
	case 0:
		return args[:len(args)-1]
	case 1:
		return append(args, "extra")
	}
	return args
}
