package every

import (
	"errors"
	"io/fs"
	"net/netip"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

// build gives New the environment, which is NAME=VALUE pairs, and a DSN unless it has one.
func build(config Config, environment ...string) (*Server, error) {
	values := map[string]string{"DSN": "postgres://db"}
	for _, pair := range environment {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	config.LookupEnv = func(name string) (string, bool) {
		value, ok := values[name]
		return value, ok
	}
	return New(config)
}

// A key whose template forgot its variable would be read and checked, and do nothing.
func TestEveryVariableIsUsed(t *testing.T) {
	source := string(testkit.ReadFile(t, "server_gen.go"))
	source = regexp.MustCompile(`(?s)func \(s \*Server\) readVariables.*?\n}\n`).ReplaceAllString(source, "")
	for field := range reflect.TypeFor[variables]().Fields() {
		if !regexp.MustCompile(`s\.vars\.` + field.Name + `\b`).MatchString(source) {
			t.Errorf("nothing uses %s", field.Name)
		}
	}
}

func TestSettings(t *testing.T) {
	s, err := build(Config{}, "DSN= a: [${LIMIT}] #\n", "SMALL=-3\r", "RATIO=0.25", "DEBUG=Yes\n", "LEVEL=very-high", "REGION=", "WAIT=2 min\r\n",
		"KEY=\x01\xff", "LIMIT=1k", "HOST_2=b", "WEIGHT=\r", "NESTED_PORT=8080", "PAIR_PORT=0x10")
	testkit.Must(t, err)
	want := Settings{
		DSN: " a: [${LIMIT}] #\n", Small: -3, Ratio: 0.25, Debug: true, Level: LevelVeryHigh, Region: "eu", Wait: 2 * time.Minute,
		Key: []byte{1, 0xff}, Limit: new(1024), Hosts: []string{"first", "b"}, Weights: map[string]int{"a": 1},
		Nested: Endpoint{8080}, Pairs: []Endpoint{{16}}, Literal: "${NOT_ONE} $1 ${1}",
	}
	if !reflect.DeepEqual(s.settings, want) {
		t.Errorf("got  %#v\nwant %#v", s.settings, want)
	}
}

func TestRules(t *testing.T) {
	for environment, want := range map[string]string{
		"DSN=":                            "DSN (state[0].with.dsn): not set, or empty",
		"DSN=zq":                          "dsn must be at least 3 in length",
		"SMALL=777":                       "does not fit",
		"SMALL=77":                        "SMALL, LIMIT (state[0].with.small and state[0].with.limit): small must be at most limit",
		"RATIO=77":                        "ratio must be at most 1",
		"RATIO=7e77":                      "does not fit",
		"LEVEL=zq":                        "expected one of low, very_high",
		"REGION=zq":                       "region must be eu or us",
		"WAIT=77":                         "needs a unit",
		"WAIT=77ns":                       "wait must be at least 1ms",
		"PAIR_PORT=-77":                   "not negative",
		"SIZE=77":                         "size must be 1, 2, 3, 4 or 8",
		"OFFSET=777 MAX_FRAME=77":         "max_frame must be at least offset + size",
		"MAX_FRAME=77MiB":                 "max_frame must be at most max_read_buffer",
		"MAX_READ=77":                     "max_frame must be at most max_read_buffer",
		"LOW=77KiB":                       "the low watermark must be at most the high one",
		"MAX_WRITE=77":                    "must be at most max_write_buffer",
		"DIAL_HIGH=77":                    "the low watermark must be at most the high one",
		"QUIET=77s":                       "quiet_period must be at most timeout",
		"THREADS=77":                      "power_of_two",
		"BOSS_THREADS=0":                  "at least 1 thread",
		"IO_RATIO=777":                    "expected a number from 1 to 100",
		"BACKLOG=077":                     "ambiguous",
		"FRAMES_ADDR=udp://:7777":         "need a tcp address",
		"FRAMES_ADDR=unix:///zq":          "need a tcp address",
		"FRAMES_ADDR=zq://:1":             "unknown network",
		"FRAMES_ADDR=:77777":              "expected a port",
		"FRAMES_ADDR=tcp6://127.77.0.1:1": "is an IPv4 address",
		"SOCKET=@zq":                      "abstract",
		"MODE=444":                        "lets nobody connect",
		"ADMIN=none":                      "need a tcp address",
		"PROXIES=10.77.0.1/8":             "one address or a range",
		"PROXIES=unix":                    "expected an IP address",
		"CERT_KEY=-----BEGINzq":           "found PEM text",

		"FRAMES_ADDR=127.0.0.1:7777 ADMIN=7777": "FRAMES_ADDR, ADMIN (listeners[frames].address and admin.address): the two have the same address",
	} {
		_, err := build(Config{}, strings.Fields(environment)...)
		switch {
		case err == nil || !strings.Contains(err.Error(), want) || strings.Count(err.Error(), "\n") != 1:
			t.Errorf("%s: got %v, want only %q", environment, err, want)
		case strings.Contains(err.Error(), "77") || strings.Contains(err.Error(), "zq"):
			t.Errorf("%s: the value is in %v", environment, err)
		}
	}
}

func TestAllProblemsAreReportedTogether(t *testing.T) {
	_, err := build(Config{}, "DSN=", "QUEUE=0", "QUIET=1h", "REGION=x")
	if err == nil || strings.Count(err.Error(), "\n") != 4 {
		t.Errorf("got %v", err)
	}
}

func TestConfigWins(t *testing.T) {
	config := Config{Threads: 4, FramesAddr: "127.0.0.1:0", AdminAddr: "off", FramesTrustedProxies: []netip.Prefix{}}
	s, err := build(config, "THREADS=x", "FRAMES_ADDR=x", "ADMIN=x", "PROXIES=x")
	testkit.Must(t, err)
	if n := s.WorkerGroup().Len(); n != 4 {
		t.Errorf("got %d loops", n)
	}
}

func TestAGivenGroupWins(t *testing.T) {
	group, err := loop.NewGroup(loop.GroupConfig{Threads: 1})
	testkit.Must(t, err)
	t.Cleanup(func() { group.Shutdown(0, time.Second) })
	_, err = build(Config{WorkerGroup: group}, "THREADS=x", "RETRIES=x", "CPU=x")
	testkit.Must(t, err)
}

func TestAMissingFileIsNotQuoted(t *testing.T) {
	s, err := build(Config{}, "CERT=/zq/cert", "DIAL_CERT=/zq/cert", "FRAMES_ADDR=none")
	testkit.Must(t, err)
	err = s.Start()
	path, ok := errors.AsType[*fs.PathError](err)
	if !ok || !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "zq") || !strings.Contains(path.Path, "CERT") {
		t.Errorf("got %v", err)
	}
}

func TestAValueThatIsAWordOfTheErrorLeavesItAlone(t *testing.T) {
	s, err := build(Config{}, "CERT=file", "DIAL_CERT=file", "FRAMES_ADDR=none")
	testkit.Must(t, err)
	err = s.Start()
	if err == nil || strings.Contains(err.Error(), "open file") || strings.Contains(err.Error(), "no such $") {
		t.Errorf("got %v", err)
	}
}
