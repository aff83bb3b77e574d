package spec

import (
	"io/fs"
	"slices"
	"time"

	"github.com/loopgen/loopgen/internal/scalar"
)

var (
	notUDP  = []string{udp}
	onlyTCP = []string{udp, unix}
)

var listenSection = newSection("a listener's options", []key[ListenOptions]{{
	name: "backlog", def: "0", notOn: notUDP,
	doc:   "The most connections that may wait to be accepted. 0 is the system's largest.",
	value: bind(count(0), func(o *ListenOptions) *int { return &o.Backlog }),
}, {
	name:  "reuse_address",
	doc:   "Sets SO_REUSEADDR, so that a restart can bind at once. By default it is on for tcp and off otherwise.",
	value: bind(boolean, func(o *ListenOptions) *bool { return &o.ReuseAddress }),
}, {
	name: "reuse_port", def: "false", notOn: []string{unix},
	doc:   "Gives each loop a socket of its own on the same port, with no boss.",
	value: bind(boolean, func(o *ListenOptions) *bool { return &o.ReusePort }),
}, {
	name: "max_connections", def: "0", notOn: notUDP,
	doc:   "The most connections open at once. 0 is as many as there are file descriptors.",
	value: bind(count(0), func(o *ListenOptions) *int { return &o.MaxConnections }),
}, {
	name: "mode", notOn: []string{tcp, udp},
	doc:   "The permissions of a Unix socket's file, always in octal, as in `0660`. A client needs the permission to write. By default the umask decides.",
	value: bind(modeForm, func(o *ListenOptions) *fs.FileMode { return &o.Mode }),
}})

var childSection = newSection("a listener's child_options",
	connKeys("true", func(o *ConnOptions) *ConnOptions { return o }))

var dialSection = newSection("a client's options", append([]key[Client]{{
	name: "connect_timeout", def: "10s",
	doc:   "The longest that a dial may take.",
	value: bind(timeout, func(c *Client) *time.Duration { return &c.ConnectTimeout }),
}}, connKeys("false", func(c *Client) *ConnOptions { return &c.Options })...))

// connKeys are the options of a connection, accepted or dialled.
func connKeys[T any](pause string, o func(*T) *ConnOptions) []key[T] {
	return []key[T]{{
		name: "tcp_nodelay", def: "true", notOn: onlyTCP,
		doc:   "Sends small writes at once, without Nagle's algorithm.",
		value: bind(boolean, func(t *T) *bool { return &o(t).NoDelay }),
	}, {
		name: "keep_alive", def: scalar.DefaultKeepAlive.String(), notOn: onlyTCP,
		doc:   "The silence after which the system probes the peer. `true` is the default; `false` and 0 are off.",
		value: bind(keepAliveForm, func(t *T) *time.Duration { return &o(t).KeepAlive }),
	}, {
		name: "receive_buffer", def: "0",
		doc:   "Sets SO_RCVBUF. 0 leaves it to the system, but raises that of a udp socket to 192 KiB if it is less.",
		value: bind(size(0), func(t *T) *int { return &o(t).ReceiveBuffer }),
	}, {
		name: "send_buffer", def: "0",
		doc:   "Sets SO_SNDBUF. 0 is as for `receive_buffer`.",
		value: bind(size(0), func(t *T) *int { return &o(t).SendBuffer }),
	}, {
		name: "linger", notOn: notUDP,
		doc:   "With 0, a close resets the connection. A longer time changes nothing: a loop never waits in a close, and `close_timeout` bounds the unsent output.",
		value: bindFunc(seconds, func(t *T, d time.Duration) { o(t).Linger = &d }),
	}, {
		name: "read_idle", def: "0", notOn: notUDP,
		doc:   "The time without a read after which the connection is idle. 0 is off.",
		value: bind(duration, func(t *T) *time.Duration { return &o(t).ReadIdle }),
	}, {
		name: "write_idle", def: "0", notOn: notUDP,
		doc:   "The time without a write after which the connection is idle. 0 is off.",
		value: bind(duration, func(t *T) *time.Duration { return &o(t).WriteIdle }),
	}, {
		name: "all_idle", def: "0", notOn: notUDP,
		doc:   "The time with neither a read nor a write after which the connection is idle. 0 is off.",
		value: bind(duration, func(t *T) *time.Duration { return &o(t).AllIdle }),
	}, {
		name: "write_watermarks", def: "[32KiB, 64KiB]",
		doc:   "With more unsent output than high, a connection is unwritable until it has less than low. Low is at most high, and high at most `max_write_buffer`.",
		value: bindFunc(watermarksForm(), func(t *T, w [2]int) { o(t).LowWatermark, o(t).HighWatermark = w[0], w[1] }),
	}, {
		name: "pause_on_unwritable", def: pause,
		doc:   "Stops reading and decoding while the connection is unwritable.",
		value: bind(boolean, func(t *T) *bool { return &o(t).PauseOnUnwritable }),
	}, {
		name: "max_read_buffer", def: "64MiB",
		doc:   "The most undecoded input that a connection may hold. With `resp_client` the default is 1 GiB.",
		value: bind(size(1), func(t *T) *int { return &o(t).MaxReadBuffer }),
	}, {
		name: "max_write_buffer", def: "32MiB",
		doc:   "The most unsent output that a connection may hold, apart from one message that alone would fill it. Past it, the connection is aborted.",
		value: bind(size(1), func(t *T) *int { return &o(t).MaxWriteBuffer }),
	}, {
		name: "close_timeout", def: "2m",
		doc:   "How long the peer of a closing connection may take none of its output before the connection is aborted. A shutdown is bounded by `shutdown.timeout` alone.",
		value: bind(timeout, func(t *T) *time.Duration { return &o(t).CloseTimeout }),
	}}
}

var keepAliveForm = varying(shape{kind: seconds.kind + " or boolean", schema: anyOf(durationSchema, boolean.schema)},
	scalar.KeepAlive, parser(GoDuration, "KeepAlive"), "true")

func watermarksForm() form[[2]int] {
	mark := size(1)
	s := shape{kind: "two sizes, `[low, high]`", schema: listOf(mark).schema, varies: true}
	s.schema.MinItems, s.schema.MaxItems = 2, 2
	return form[[2]int]{s, func(r *reader, key string, v Value) ([2]int, bool) {
		if len(v.Items) != 2 {
			r.Errorf(v.Pos, "%s must be a list of two sizes", key).Hintf("write [low, high], as in [32KiB, 64KiB]")
			return [2]int{}, false
		}
		low, lowOK := mark.read(r, key, v.Items[0])
		high, highOK := mark.read(r, key, v.Items[1])
		if lowOK && highOK && !r.atMost(termOf(v.Items[0].Variable, int64(low)), termOf(v.Items[1].Variable, int64(high)), "the low watermark must be at most the high one") {
			r.Errorf(v.Pos, "%s: the low watermark is above the high one", key).Hintf("write the smaller size first")
			return [2]int{}, false
		}
		return [2]int{low, high}, lowOK && highOK
	}}
}

func (r *reader) checkWriteBuffer(o ConnOptions, m mentions) {
	high, limit := m.vars.Term("write_watermarks", 1, int64(o.HighWatermark)), m.vars.Term("max_write_buffer", 0, int64(o.MaxWriteBuffer))
	if !m.sound("write_watermarks", "max_write_buffer") || r.atMost(high, limit, "the high write watermark must be at most max_write_buffer") {
		return
	}
	culprit := "write_watermarks"
	if !m.has(culprit) {
		culprit = "max_write_buffer"
	}
	r.Errorf(m.keys[culprit].value, "the high write watermark, %d bytes, is above max_write_buffer, %d bytes", o.HighWatermark, o.MaxWriteBuffer).
		Hintf("set lower write_watermarks, or a higher max_write_buffer")
}

// checkNetwork reports the keys of o that the spec sets to no effect.
func (r *reader) checkNetwork(o outline, m mentions, a address) {
	for _, k := range o.keys {
		if m.set(k.name) {
			a.exclude(k.notOn...)
		}
		mayBeUnix := a.none() && a.network == tcp && !slices.Contains(k.notOn, unix) // Bind takes either
		if m.set(k.name) && slices.Contains(k.notOn, family(a.network)) && !mayBeUnix {
			r.Errorf(m.keys[k.name].key, "%s means nothing for a %s listener", k.name, family(a.network)).
				Notef(a.text.Pos, "the address is set here").
				Hintf("remove %s", k.name)
		}
	}
}
