package spec

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"go/token"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

const (
	header   = "version: 1\nname: echo\n"
	smallest = header + `listeners:
  - address: tcp://127.0.0.1:7000
    handlers:
      - codec: line
      - type: ./handler.Echo
`
)

func parse(t *testing.T, source string) *Spec {
	t.Helper()
	s, err := Parse("loopgen.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// withListener is a spec whose one listener has the given keys, in flow style.
func withListener(keys string) string {
	return header + "listeners: [{handlers: [type: Echo], " + keys + "}]\n"
}

// withHandler is a spec whose one handler has the given keys, in flow style.
func withHandler(keys string) string {
	return header + "listeners: [{address: 1, handlers: [{" + keys + "}]}]\n"
}

// eachPosition visits every position that v holds.
func eachPosition(v reflect.Value, visit func(*token.Position)) {
	switch v.Kind() {
	case reflect.Pointer:
		eachPosition(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			eachPosition(v.Index(i), visit)
		}
	case reflect.Struct:
		if pos, ok := v.Addr().Interface().(*token.Position); ok {
			visit(pos)
			return
		}
		for about, field := range v.Fields() {
			if about.IsExported() {
				eachPosition(field, visit)
			}
		}
	}
}

// checkSame compares what is exported, apart from positions.
func checkSame[T any](t *testing.T, got, want T) {
	t.Helper()
	show := func(v *T) string {
		eachPosition(reflect.ValueOf(v), func(pos *token.Position) { *pos = token.Position{} })
		out, err := json.Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(out), `,"Pos":{"Filename":"","Offset":0,"Line":0,"Column":0}`, "")
	}
	if got, want := show(&got), show(&want); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func text(s string) Text { return Text{Value: s} }

func word(s string) Value { return Value{Kind: Scalar, Text: s} }

func plainGroup(name string, threads Threads) Group {
	return Group{Name: text(name), Threads: threads, Chooser: ChooserAuto, IORatio: 50, MaxPendingTasks: 65536}
}

func plainConn(edit func(*ConnOptions)) ConnOptions {
	o := ConnOptions{
		NoDelay: true, KeepAlive: 15 * time.Second, LowWatermark: 32 << 10, HighWatermark: 64 << 10,
		PauseOnUnwritable: true, MaxReadBuffer: 64 << 20, MaxWriteBuffer: 32 << 20, CloseTimeout: 2 * time.Minute,
	}
	if edit != nil {
		edit(&o)
	}
	return o
}

func withoutTCP(o *ConnOptions) { o.NoDelay, o.KeepAlive = false, 0 }

func TestDefaults(t *testing.T) {
	checkSame(t, parse(t, smallest+"clients: [{name: up, handlers: [type: Pipe]}]"), &Spec{
		Name:     text("echo"),
		Groups:   []Group{plainGroup("boss", Threads{Fixed: 1}), plainGroup("worker", Threads{PerCPU: 1})},
		Blocking: Blocking{Workers: 256, Queue: 4096, NetHTTP: 4096},
		Listeners: []Listener{{
			Name: text("echo"), Network: "tcp", Address: text("127.0.0.1:7000"), Boss: "boss", Group: "worker",
			Options:      ListenOptions{ReuseAddress: true},
			ChildOptions: plainConn(nil),
			Replies:      Replies{InFlight: 1, Order: OrderRequest},
			Handlers:     []Handler{{Codec: text("line")}, {Type: &TypeRef{Package: "./handler", Name: "Echo"}}},
		}},
		Clients: []Client{{
			Name: text("up"), ConnectTimeout: 10 * time.Second,
			Options:  plainConn(func(o *ConnOptions) { o.PauseOnUnwritable = false }),
			Replies:  Replies{InFlight: 1, Order: OrderRequest},
			Handlers: []Handler{{Type: &TypeRef{Package: ".", Name: "Pipe"}}},
		}},
		Shutdown: Shutdown{Timeout: 15 * time.Second},
	})
}

func TestUnixDefaults(t *testing.T) {
	l := parse(t, withListener("address: unix://a.sock")).Listeners[0]
	checkSame(t, l.Options, ListenOptions{})
	checkSame(t, l.ChildOptions, plainConn(withoutTCP))
}

func TestPoolDefaults(t *testing.T) {
	on := &Pool{PerLoop: 1, Timeout: 5 * time.Second, IdleTimeout: time.Minute, MaxPending: 65536}
	for value, want := range map[string]*Pool{"{}": on, "": on, "true": on, "{match: ORDER}": on, "off": nil} {
		checkSame(t, parse(t, header+"clients: [{name: up, pool: "+value+", handlers: [codec: line]}]").Clients[0].Pool, want)
	}
}

func TestTLSDefaults(t *testing.T) {
	on := TLS{MinVersion: "1.2", HandshakeTimeout: 10 * time.Second, MaxHandshakes: 16384}
	mutual := on
	mutual.CA, mutual.ClientAuth = "ca.pem", ClientAuthRequire
	for value, want := range map[string]*TLS{"{}": &on, "true": &on, "off": nil, "{min_version: 1.2}": &on, "{client_ca: ca.pem}": &mutual} {
		checkSame(t, parse(t, withListener("address: 1, tls: "+value)).Listeners[0].TLS, want)
	}
}

func TestEveryKey(t *testing.T) {
	own := func(name string) *TypeRef { return &TypeRef{Package: "./handler", Name: name} }
	boss, door := plainGroup("boss", Threads{Fixed: 2}), plainGroup("door", Threads{Fixed: 3})
	boss.Chooser, boss.ChooserType, boss.Rejection.Type = ChooserCustom, own("Picker"), own("Shed")
	door.Rejection = Rejection{Retries: 10, Delay: time.Millisecond}

	checkSame(t, parse(t, readFile(t, "testdata/full.yaml")), &Spec{
		Name: text("gateway"), Output: text("generated"),
		Groups: []Group{boss, {
			Name: text("io"), Threads: Threads{PerCPU: 2}, Chooser: ChooserRoundRobin, IORatio: 70, Spin: true,
			MaxPendingTasks: 1000, Rejection: Rejection{Retries: 3, Delay: 2 * time.Millisecond},
			OSThread: OSThread{Lock: true, Priority: -5, CPUs: []int{2, 3}},
		}, door},
		Blocking:    Blocking{Workers: 8, Queue: 16, NetHTTP: 32},
		MaxBuffered: 1536 << 20,
		State:       []State{{Type: *own("Registry"), Scope: ScopeLoop, With: []Entry{{Key: text("shards"), Value: word("4")}}, Ready: new(false), Close: new(true)}},
		Listeners: []Listener{{
			Name: text("devices"), Network: "tcp4", Address: text("127.0.0.1:9000"), Boss: "door", Group: "io",
			Options: ListenOptions{Backlog: 4096, MaxConnections: 100000},
			ChildOptions: ConnOptions{
				KeepAlive: 30 * time.Second, ReceiveBuffer: 64 << 10, SendBuffer: 128 << 10, Linger: new(2 * time.Second),
				ReadIdle: 90 * time.Second, WriteIdle: time.Minute, AllIdle: 2 * time.Minute,
				LowWatermark: 1 << 10, HighWatermark: 2 << 10, MaxReadBuffer: 1 << 20, MaxWriteBuffer: 2 << 20,
				CloseTimeout: time.Second,
			},
			Proxy: &ProxyProtocol{Unix: true, Timeout: 4 * time.Second, Trusted: []netip.Prefix{
				netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("192.0.2.7/32"),
				netip.MustParsePrefix("fd00::/8"), netip.MustParsePrefix("172.16.0.0/12"),
			}},
			TLS: &TLS{
				Cert: "certs/server.pem", Key: "certs/server.key", CA: "/etc/fleet/ca.pem", ClientAuth: ClientAuthOptional,
				ALPN: []string{"fleet/2", "fleet/1"}, MinVersion: "1.3", HandshakeTimeout: 3 * time.Second, MaxHandshakes: 100,
			},
			Acceptor: own("Gate"),
			Replies:  Replies{InFlight: 128, Order: OrderAny, Timeout: 6 * time.Second, OnEOF: OnEOFCancel},
			Handlers: []Handler{{
				Codec: text("length_field"),
				With:  []Entry{{Key: text("size"), Value: word("2")}, {Key: text("max_frame"), Value: word("64KiB")}},
			}, {
				Type: &TypeRef{Package: "example.com/fleet", Name: "Device"}, RouteBy: text("Op"),
				Routes: []Route{{Key: word("OpPing"), Method: text("Ping"), Order: 1}, {Key: word("default"), Default: true, Method: text("Unknown"), Order: 2}},
			}},
			Upgrades: []Upgrade{{
				Name: text("firmware"), Replies: Replies{InFlight: 2, Order: OrderRequest, OnEOF: OnEOFFinish},
				Handlers: []Handler{{Type: &TypeRef{Package: ".", Name: "Flash"}}},
			}},
		}, {
			Name: text("metrics"), Network: "udp", Address: text(":8125"), Group: "io",
			Options: ListenOptions{ReusePort: true}, ChildOptions: plainConn(withoutTCP),
			Replies:  Replies{InFlight: 256, Order: OrderAny},
			Handlers: []Handler{{Type: &TypeRef{Package: ".", Name: "Count"}}},
		}, {
			Name: text("control"), Network: "unix", Address: text("/run/gateway.sock"), Group: "io",
			Options: ListenOptions{Mode: 0o660}, ChildOptions: plainConn(withoutTCP),
			Replies:  Replies{InFlight: 1, Order: OrderRequest},
			Handlers: []Handler{{Type: &TypeRef{Package: ".", Name: "Count"}}},
		}},
		Clients: []Client{{
			Name: text("upstream"), ConnectTimeout: 3 * time.Second, Options: plainConn(nil),
			TLS: &TLS{
				Cert: "client.pem", Key: "client.pem", CA: "ca.pem", ServerName: "upstream.example.com",
				ALPN: []string{"pipe"}, MinVersion: "1.3", HandshakeTimeout: 2 * time.Second, MaxHandshakes: 10,
			},
			Replies:  Replies{InFlight: 1, Order: OrderRequest, Timeout: 8 * time.Second},
			Handlers: []Handler{{Type: own("Pipe")}},
			Upgrades: []Upgrade{{Name: text("bulk"), Replies: Replies{InFlight: 1, Order: OrderRequest}, Handlers: []Handler{{Type: &TypeRef{Package: ".", Name: "Flash"}}}}},
		}, {
			Name: text("store"), ConnectTimeout: 10 * time.Second, Options: plainConn(func(o *ConnOptions) { o.PauseOnUnwritable = false }),
			Replies:  Replies{InFlight: 1, Order: OrderRequest},
			Pool:     &Pool{PerLoop: 4, Match: text("Seq"), Timeout: 9 * time.Second, IdleTimeout: 5 * time.Minute, MaxPending: 500},
			Handlers: []Handler{{Codec: text("varint")}},
		}},
		Shutdown: Shutdown{DrainDelay: 7 * time.Second, QuietPeriod: time.Second, Timeout: 20 * time.Second},
		Admin:    &Admin{Address: Text{Value: "tcp://127.0.0.1:9100"}, Pprof: true, StallThreshold: 250 * time.Millisecond},
	})
}

func TestPositions(t *testing.T) {
	s := parse(t, header+`listeners:
  - address: 9000
    handlers:
      - {with: {größe: &n 1, b: *n}, type: Echo, routes: {GET: Get}}
`)
	l, h := s.Listeners[0], s.Listeners[0].Handlers[0]
	var got []string
	for _, pos := range []token.Position{
		s.Output.Pos, s.Groups[1].Name.Pos, l.Name.Pos, l.Address.Pos,
		h.With[0].Key.Pos, h.With[1].Value.Pos, h.Type.Pos, h.Routes[0].Key.Pos, h.Routes[0].Method.Pos,
	} {
		got = append(got, strings.TrimPrefix(pos.String(), "loopgen.yaml:"))
	}
	checkSame(t, got, []string{"1:1", "4:5", "2:7", "4:14", "6:17", "6:33", "6:44", "6:59", "6:64"})
}

func TestOtherSpellingsOfOneSpec(t *testing.T) {
	clean := readFile(t, "testdata/full.yaml")
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+clean)))
	if err != nil {
		t.Fatal(err)
	}
	bigEndian, err := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune("\ufeff"+clean)))
	if err != nil {
		t.Fatal(err)
	}
	replace := func(pairs ...string) string {
		source := clean
		for pair := range slices.Chunk(pairs, 2) {
			if !strings.Contains(source, pair[0]) {
				t.Fatalf("the spec has no %q", pair[0])
			}
			source = strings.ReplaceAll(source, pair[0], pair[1])
		}
		return source
	}
	tests := map[string]string{
		"BOM":            "\ufeff" + clean,
		"UTF-16":         string(wide),
		"CRLF":           replace("\n", "\r\n"),
		"UTF-16BE":       string(bigEndian),
		"YAML 1.2":       "# A server.\n%YAML 1.2\n---\n" + clean,
		"tab lines":      "\t\n" + replace("\n", "\n\t\n  \t \n\t# a comment\n") + "\t",
		"tab lines, CR":  replace("\n", "\r\t\r"),
		"escaped slash":  replace("./handler.Shed", `".\/handler.Shed"`),
		"x- keys":        "x-pool: &pool {workers: 8, queue: 16}\nX-Note: [any, thing]\n" + replace("workers: 8, queue: 16", "<<: *pool"),
		"CR":             replace("\n", "\r"),
		"markers":        "---\n" + clean + "...\n---\n",
		"quoted numbers": replace("version: 1", `version: "1"`, "4096", "'4096'", "70", "!!str 70"),
		"booleans":       replace("true", "Yes", "false", `"OFF"`),
		"sizes":          replace("128KiB", "128kb", "1MiB", "1024 K", "100000", "100_000"),
		"durations":      replace("90s", "1.5 min", "2m\n", "120 seconds\n"),
		"words":          replace("round_robin", "Round_Robin", "back_off", "BackOff", "loop", "LOOP", "2*cpu", "2 * CPU", "udp:", "UDP:"),
		"keys":           replace("child_options", "childOptions", "io_ratio", "IO-Ratio", "read_idle", "read idle"),
		"group names":    replace("  boss: {", "  Boss: {", "group: io", "group: IO"),
		"codec":          replace("length_field", "LengthField"),
		"backslashes":    replace("./", `.\`),
		"alias":          replace("  io:", "  &io io:", "group: io", "group: *io"),
		"merge":          replace("{workers: 8, queue: 16, net_http: 32}", "{<<: [{Workers: 8}, {workers: 1, queue: 1}], Queue: 16, net_http: 32}"),
		"nested merge":   replace("{workers: 8, queue: 16, net_http: 32}", "{<<: [{<<: {workers: 8, queue: 1}, queue: 16}, {workers: 1, net_http: 32}]}"),
		"merge in with":  replace("{size: 2, max_frame", "{<<: {size: 2, max_frame: 1}, max_frame"),
	}
	for name, source := range tests {
		t.Run(name, func(t *testing.T) { checkSame(t, parse(t, source), parse(t, clean)) })
	}
}

func TestEmptyIsLeftOut(t *testing.T) {
	for _, rest := range []string{
		"        with:\n        routes:\n    options:\n    child_options:\n    boss:\noutput:\ngroups:\nblocking:\nstate:\nclients:\nshutdown:\n",
		"        with: {}\n    options: {}\noutput: ''\ngroups: {}\nstate: []\nclients: []\nshutdown: {timeout: ~}\n",
		"groups:\n  worker:\n  boss:\n",
		"groups: {boss: {}, worker: {rejection: {}, os_thread: {cpus: []}}}\n",
	} {
		checkSame(t, parse(t, smallest+rest), parse(t, smallest))
	}
}

func TestGroupsInUse(t *testing.T) {
	const client = header + "clients: [{name: c, handlers: [type: Echo]}]\n"
	listener := func(keys string) string { return withListener("address: 1, " + keys) }
	tests := []struct{ source, want string }{
		{listener("boss: None"), "worker{0 1} >worker"},
		{listener("boss: worker"), "worker{0 1} >worker"},
		{listener("group: boss"), "boss{1 0} >boss"},
		{listener("options: {reuse_port: true}"), "worker{0 1} >worker"},
		{withListener("address: 'udp://:1', boss: none"), "worker{0 1} >worker"},
		{listener("") + "groups: {boss: {threads: 0}}", "worker{0 1} >worker"},
		{listener("boss: boss") + "groups: {boss: {threads: 0}}", "worker{0 1} >worker"},
		{listener("") + "groups: {worker: {threads: 0}, boss: {threads: auto}}", "worker{0 1} boss{0 1} boss>worker"},
		{listener("") + "groups: {boss: {select: spin}, worker: {threads: cpu}}", "boss{1 0} worker{0 1} boss>worker"},
		{listener("") + "groups: {worker: {threads: 1024, chooser: power_of_two}}", "worker{1024 0} boss{1 0} boss>worker"},
		{listener("") + "groups: {worker: {threads: 3*cpu, chooser: power_of_two}}", "worker{0 3} boss{1 0} boss>worker"},
		{listener("group: my-io") + "groups:\n  My_IO:\n  idle:", "My_IO{0 1} idle{0 1} boss{1 0} boss>My_IO"},
		{client, "worker{0 1}"},
		{client + "groups: {boss: {threads: 0}}", "worker{0 1}"},
		{client + "groups: {io: {threads: 2}}", "io{2 0}"},
	}
	for _, tt := range tests {
		s := parse(t, tt.source)
		var parts []string
		for _, g := range s.Groups {
			parts = append(parts, fmt.Sprint(g.Name.Value, g.Threads))
		}
		for _, l := range s.Listeners {
			parts = append(parts, l.Boss+">"+l.Group)
		}
		if got := strings.Join(parts, " "); got != tt.want {
			t.Errorf("%s\ngot %q, want %q", tt.source, got, tt.want)
		}
	}
}

func TestGroupSettings(t *testing.T) {
	group := func(keys string) Group { return parse(t, smallest+"groups: {worker: {"+keys+"}}").Groups[0] }
	checkSame(t, group("os_thread: {priority: 19}").OSThread, OSThread{Lock: true, Priority: 19})
	checkSame(t, group("os_thread: {cpus: [0]}").OSThread, OSThread{Lock: true, CPUs: []int{0}})
	checkSame(t, group("rejection: {retries: 2}").Rejection, Rejection{Retries: 2, Delay: time.Millisecond})
	checkSame(t, group("rejection: Fair").Rejection, Rejection{Type: &TypeRef{Package: ".", Name: "Fair"}})
	checkSame(t, group("chooser: SourceHash").Chooser, ChooserSourceHash)
	checkSame(t, group("chooser: ./.SourceHash").ChooserType, &TypeRef{Package: ".", Name: "SourceHash"})
}

func TestKeepAliveAndLinger(t *testing.T) {
	options := func(keys string) ConnOptions {
		return parse(t, withListener("address: 1, child_options: {"+keys+"}")).Listeners[0].ChildOptions
	}
	for value, want := range map[string]time.Duration{"true": 15 * time.Second, "off": 0, "0": 0, "0s": 0, "2 hours": 2 * time.Hour} {
		checkSame(t, options("keep_alive: "+value).KeepAlive, want)
	}
	checkSame(t, options("linger: 0").Linger, new(time.Duration))
}

func TestKeysKeptAsTyped(t *testing.T) {
	h := parse(t, withHandler(`type: Echo,
  with: {maxFrame: ~, max_frame: [a, {B: "null"}]},
  routes: {"default": A, default: B, Default: C, get: D, GET: E, null: F, 0x10: G, "<<": H, "": I}`)).Listeners[0].Handlers[0]
	checkSame(t, h.With, []Entry{
		{Key: text("maxFrame")},
		{Key: text("max_frame"), Value: Value{Kind: List, Items: []Value{
			word("a"), {Kind: Mapping, Entries: []Entry{{Key: text("B"), Value: word("null")}}},
		}}},
	})
	var want []Route
	for i, key := range []string{"default", "default", "Default", "get", "GET", "null", "0x10", "<<", ""} {
		want = append(want, Route{Key: word(key), Default: i == 1, Method: text(string(rune('A' + i))), Order: i + 1})
	}
	checkSame(t, h.Routes, want)
}

func TestNamesStayText(t *testing.T) {
	for _, name := range []string{"type", "2fa", "my-api", "größe", "007", "yes", `a "b" */ \n %s`} {
		checkSame(t, parse(t, withListener(fmt.Sprintf("address: 1, name: %q", name))).Listeners[0].Name, text(name))
	}
}

func BenchmarkRoutes(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		source := []byte(smallest + "        routes:\n")
		for i := range n {
			source = fmt.Appendf(source, "          Op%d: Method%[1]d\n", i)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := Parse("loopgen.yaml", source); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
