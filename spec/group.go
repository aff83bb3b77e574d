package spec

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/loopgen/loopgen/internal/scalar"
)

// Names with a meaning of their own.
const (
	bossGroup   = "boss"
	workerGroup = "worker"
	noGroup     = "none"
)

const maxCPU = 1023 // the last in Linux's default affinity mask

var groupSection = newSection("a group", []key[Group]{{
	name: "threads", def: "auto",
	doc:   "The number of loops. `auto`, `cpu` and `0` are GOMAXPROCS. In the group `boss` the default is 1, and `0` means no boss.",
	value: bind(threadsForm, func(g *Group) *Threads { return &g.Threads }),
}, {
	name: "chooser", def: "auto",
	doc: "How a new connection's loop is picked. `auto` takes the loops in turn, with a mask if their number is a power of two.",
	value: bindFunc(
		wordOrType(ChooserAuto, ChooserPowerOfTwo, ChooserRoundRobin, ChooserLeastConnections, ChooserSourceHash),
		func(g *Group, p policy[Chooser]) { g.Chooser, g.ChooserType = p.word, p.typ }),
}, {
	name: "io_ratio", def: "50",
	doc:   "The percentage of a busy loop's time that goes to I/O rather than tasks.",
	value: bind(integer(1, 100), func(g *Group) *int { return &g.IORatio }),
}, {
	name: "select", def: "block",
	doc:   "Whether an idle loop sleeps or keeps polling.",
	value: bindFunc(oneOf("block", "spin"), func(g *Group, word string) { g.Spin = word == "spin" }),
}, {
	name: "max_pending_tasks", def: "65536",
	doc:   "The most tasks that may wait in one loop's queue. A loop may also hold 16 times as many scheduled tasks.",
	value: bind(count(1), func(g *Group) *int { return &g.MaxPendingTasks }),
}, {
	name: "rejection", def: "fail",
	doc:   "What becomes of a task that finds the queue full.",
	value: bind(rejectionForm(), func(g *Group) *Rejection { return &g.Rejection }),
}, {
	name:  "os_thread",
	doc:   "Ties each loop to a thread of the operating system.",
	value: bind(checked(osThreadSection, checkOSThread), func(g *Group) *OSThread { return &g.OSThread }),
}})

var backOffSection = newSection("a group's rejection", []key[Rejection]{{
	name: "retries", def: "10",
	doc:   "How often to try again before the task fails.",
	value: bind(count(1), func(r *Rejection) *int { return &r.Retries }),
}, {
	name: "delay", def: "1ms",
	doc:   "The wait before each retry.",
	value: bind(timeout, func(r *Rejection) *time.Duration { return &r.Delay }),
}})

var osThreadSection = newSection("a group's os_thread", []key[OSThread]{{
	name: "lock", def: "false",
	doc:   "Gives each loop a thread of its own. `priority` and `cpus` turn it on.",
	value: bind(boolean, func(t *OSThread) *bool { return &t.Lock }),
}, {
	name: "priority", def: "0",
	doc:   "The threads' nice value: lower runs sooner. 0 leaves it alone.",
	value: bind(integer(-20, 19), func(t *OSThread) *int { return &t.Priority }),
}, {
	name:  "cpus",
	doc:   "CPU numbers from 0 to 1023. Loop i is pinned to item i, starting over when the list runs out.",
	value: bind(listOf(integer(0, maxCPU)), func(t *OSThread) *[]int { return &t.CPUs }),
}})

// threadsForm reads 0 as the zero Threads, whose meaning depends on the group.
var threadsForm = then(varying(shape{
	kind:   fmt.Sprintf("0 to %d, `auto`, `cpu` or `N*cpu`", scalar.MaxThreads),
	schema: anyOf(integerSchema(0, scalar.MaxThreads), schema{Enum: []string{"auto", "cpu"}}, matching(`^[0-9]+ *\* *cpu$`)),
}, scalar.ReadThreads, parser(GoInt, "Threads"), "auto"), func(_ *reader, t scalar.Threads) (Threads, bool) { return Threads(t), true })

func rejectionForm() form[Rejection] {
	named, backOff := wordOrType("fail", "back_off"), backOffSection.form()
	s := shape{
		kind:    "`fail`, `back_off`, a section or a type",
		schema:  anyOf(named.schema, backOff.schema),
		section: backOff.section,
	}
	return form[Rejection]{s, func(r *reader, key string, v Value) (Rejection, bool) {
		if v.Kind == Mapping {
			b, ok := backOff.read(r, key, v)
			if len(b.keys) == 0 {
				return Rejection{}, ok
			}
			return b.val, ok
		}
		p, ok := named.read(r, key, v)
		if p.word == "back_off" {
			return backOffSection.defaults, ok
		}
		return Rejection{Type: p.typ}, ok
	}}
}

func checkOSThread(r *reader, b block[OSThread]) OSThread {
	t := b.val
	for _, name := range []string{"priority", "cpus"} {
		if !b.set(name) || name == "cpus" && len(t.CPUs) == 0 {
			continue
		}
		if b.set("lock") && !b.val.Lock {
			r.Errorf(b.keys[name].key, "%s needs each loop locked to a thread", name).
				Notef(b.keys["lock"].value, "lock is turned off here").
				Hintf("remove one of them")
		}
		t.Lock = true
	}
	return t
}

// groupsForm keeps a group with errors, so that listeners can still name it.
var groupsForm = form[[]Group]{
	shape{kind: "mapping by name", schema: mappingSchema(groupSection.schema()), section: &groupSection.outline},
	func(r *reader, key string, v Value) ([]Group, bool) {
		if v.Kind != Mapping {
			r.mismatch(key, v, "a mapping").Hintf("write each group under its name, as in worker: {threads: 4}")
			return nil, false
		}
		var groups []Group
		for _, e := range r.distinct(v.Entries, foldedKey) {
			name := r.groupName(key, e.Key)
			if isImplicit(name.Value) && e.Value.Kind == Null {
				continue
			}
			b, _ := groupSection.read(r, "group "+quote(name.Value), e.Value)
			groups = append(groups, checkGroup(r, name, b))
		}
		return groups, true
	},
}

func isImplicit(group string) bool { return group == bossGroup || group == workerGroup }

func (r *reader) groupName(key string, name Text) Text {
	v := Value{Kind: Scalar, Pos: name.Pos, Text: name.Value}
	_, err := v.name()
	r.accept(key, v, err)
	switch folded := Fold(name.Value); {
	case folded == noGroup:
		r.Errorf(name.Pos, "a group cannot be named %s, as boss: none means no boss", quote(name.Value)).Hintf("rename it")
	case isImplicit(folded):
		name.Value = folded
	}
	return name
}

// checkGroup leaves the zero Threads only in a boss that is turned off.
func checkGroup(r *reader, name Text, b block[Group]) Group {
	g := b.val
	g.Name = name
	switch {
	case name.Value == bossGroup && !b.set("threads"):
		g.Threads = Threads{Fixed: 1}
	case name.Value != bossGroup && g.Threads == Threads{}:
		g.Threads = Threads{PerCPU: 1}
	}
	if v := g.Var("threads"); v != nil && name.Value == bossGroup {
		v.Parser.Func = "BossThreads"
		if isOff(g) {
			r.Errorf(v.Pos, "threads: 0 leaves the boss out of the generated code, so it cannot come from a variable").
				Hintf("give it a default of 1 or more, or write threads: 0")
		}
	}
	if v := g.Var("threads"); v != nil && g.Chooser == ChooserPowerOfTwo {
		r.rules = append(r.rules, Rule{Text: "the chooser power_of_two needs 1, 2, 4, 8... threads", Terms: []Term{{Variable: v}}, PowerOfTwo: true})
	}
	if n := g.Threads.Fixed; g.Chooser == ChooserPowerOfTwo && bits.OnesCount(uint(n)) > 1 {
		above := 1 << bits.Len(uint(n))
		r.Errorf(b.keys["chooser"].value, "the chooser power_of_two cannot serve %d threads", n).
			Notef(b.keys["threads"].value, "threads is set here").
			Hintf("use %d or %d threads, or chooser: auto", above/2, above)
	}
	return g
}
