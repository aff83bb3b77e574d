//go:build interop

package mqtt_test

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/e2e/mqtt/broker"
	"github.com/loopgen/loopgen/internal/testkit"
)

type clients struct {
	t    *testing.T
	port string
}

func start(t *testing.T) clients {
	rig.Need(t, "mosquitto_pub", "mosquitto_sub", "stdbuf")
	s, err := broker.New(broker.Config{Threads: 2, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	_, port, err := net.SplitHostPort(s.Addr().String())
	testkit.Must(t, err)
	return clients{t, port}
}

// run starts a client that finds none of the user's configuration, and holds back no lines.
func (c clients) run(input, program string, args ...string) *testkit.Process {
	cmd := exec.Command("stdbuf", append([]string{"-oL", program, "-h", "127.0.0.1", "-p", c.port}, args...)...)
	rig.Isolate(c.t, cmd)
	cmd.Stdin = strings.NewReader(input)
	return testkit.RunCommand(c.t, cmd)
}

func (c clients) subscribe(args ...string) *testkit.Process {
	c.t.Helper()
	p := c.run("", "mosquitto_sub", append(args, "-d", "-F", "got %t %l <%p>")...)
	p.Log.Await(c.t, "Subscribed (mid: 1): 0")
	return p
}

func (c clients) publish(topic, payload string, args ...string) {
	c.t.Helper()
	source := "--stdin-file"
	if payload == "" {
		source = "--null-message"
	}
	if code := c.run(payload, "mosquitto_pub", append(args, "-t", topic, source)...).ExitCode(); code != 0 {
		c.t.Fatalf("mosquitto_pub exited with %d", code)
	}
}

func TestWildcards(t *testing.T) {
	c := start(t)
	sub := c.subscribe("-t", "home/+/heat", "-t", "cars/#", "-q", "1")
	c.publish("home/hall/light", "unheard")
	c.publish("home/küche/heat", "21", "-u", "ada", "-P", "engine", "-i", "stove")
	sub.Log.Await(t, "got home/küche/heat 2 <21>\n")
	c.publish("cars/7/door", "")
	sub.Log.Await(t, "got cars/7/door 0 <>\n")
	if strings.Contains(sub.Log.String(), "unheard") {
		t.Error("a message came that no filter matches")
	}
}

// With this topic, the length takes a second byte at 125 and a third at 16,381.
func TestLongPayloads(t *testing.T) {
	c := start(t)
	sub := c.subscribe("-t", "t")
	for _, size := range []int{124, 125, 16380, 16381, 200_000} {
		payload := strings.Repeat("0123456789", size)[:size]
		c.publish("t", payload)
		sub.Log.Await(t, " <"+payload+">\n")
	}
}

func TestUnsubscribe(t *testing.T) {
	c := start(t)
	sub := c.subscribe("-t", "a", "-t", "b", "-U", "a")
	sub.Log.Await(t, "received UNSUBACK")
	c.publish("a", "unheard")
	c.publish("b", "heard")
	sub.Log.Await(t, "<heard>")
	if strings.Contains(sub.Log.String(), "unheard") {
		t.Error("a message came after UNSUBACK")
	}
}

func TestWill(t *testing.T) {
	c := start(t)
	heir := c.subscribe("-t", "wills/#")
	c.publish("t", "", "--will-topic", "wills/polite", "--will-payload", "unheard")
	doomed := c.subscribe("-t", "t", "--will-topic", "wills/doomed", "--will-payload", "gone", "--will-qos", "1", "--will-retain")
	testkit.Must(t, doomed.Process.Kill())
	heir.Log.Await(t, "got wills/doomed 4 <gone>\n")
	if strings.Contains(heir.Log.String(), "unheard") {
		t.Error("a will came after DISCONNECT")
	}
}

func TestPing(t *testing.T) {
	start(t).subscribe("-t", "t", "--keepalive", "5").Log.Await(t, "received PINGRESP") // it allows no less
}

func TestVersion5IsRefused(t *testing.T) {
	pub := start(t).run("", "mosquitto_pub", "-V", "5", "-t", "t", "-n")
	pub.Log.Await(t, "Unsupported Protocol Version")
}
