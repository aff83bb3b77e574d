package spec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// fixedKeys are those with a single value, or a list of them, that refuse a variable.
var fixedKeys = strings.Fields(`
	version name output type scope ready close chooser select lock group boss acceptor
	reuse_address reuse_port tcp_nodelay pause_on_unwritable client_auth alpn min_version
	order on_eof codec route_by routes to match pprof health reflection`)

// A new key fails here until it is listed above, or is a variable in that spec, whose
// own tests check that the generated code uses each.
func TestEveryKeyTakesAVariableOrRefusesIt(t *testing.T) {
	const every = "../internal/e2e/variables/every/loopgen.yaml"
	type place struct {
		*outline
		key string
	}
	varied := map[place]bool{}
	for _, v := range parse(t, readFile(t, every)).Variables {
		o := &topLevel.outline
		for name := range strings.SplitSeq(regexp.MustCompile(`\[.*?\]`).ReplaceAllString(v.Key, ""), ".") {
			i := slices.IndexFunc(o.keys, func(k keyInfo) bool { return k.name == name })
			if i < 0 { // the name of a group, or of a setting
				continue
			}
			varied[place{o, name}] = true
			if o.keys[i].section != nil {
				o = o.keys[i].section
			}
		}
	}
	described := protocolSection.outlines() // a protocol is code, and has no variables
	for _, o := range topLevel.outlines() {
		for _, k := range o.keys {
			switch fixed := slices.Contains(fixedKeys, k.name) || slices.Contains(described, o); {
			case k.section != nil:
			case fixed && k.varies:
				t.Errorf("%s of %s takes a variable, and is listed as fixed", k.name, o.title)
			case !fixed && !varied[place{o, k.name}]:
				t.Errorf("%s of %s: give it a varying form and a variable in %s, or list it in fixedKeys", k.name, o.title, every)
			case k.varies && !acceptsVariable(k.schema):
				t.Errorf("the schema of %s of %s refuses a variable", k.name, o.title)
			}
		}
	}
}

func acceptsVariable(s schema) bool {
	if s.Items != nil {
		return acceptsVariable(*s.Items)
	}
	return slices.ContainsFunc(s.AnyOf, acceptsVariable) ||
		slices.Contains(s.Type, "string") && s.Enum == nil && regexp.MustCompile(s.Pattern).MatchString("${X:-1}")
}

func TestReferences(t *testing.T) {
	for written, want := range map[string]string{
		`${A:-1}`:               "1 A",
		`${A:-[::1]:80}`:        "[::1]:80 A",
		`${A:-a,b?}`:            "a,b? A",
		`"${A:-a}\/${b_2:-}"`:   "a/ A b_2",
		`x${A}y`:                "x${A}y A",
		`$${A}`:                 "${A}",
		`"$A $$ ${1} ${} {A}$"`: "$A $$ ${1} ${} {A}$",
		`'${{ a }}'`:            "${{ a }}",
	} {
		s := parse(t, withHandler("type: H, with: {v: "+written+", other: 1}"))
		got := s.Listeners[0].Handlers[0].With[0].Value.Text
		for _, use := range s.Uses() {
			got += " " + use.Name
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

// This is the step for a spec from before there were variables.
func TestDoublingTheDollarKeepsAnyText(t *testing.T) {
	for _, text := range []string{"${A}", "${A:-x}", "${a.b}", "${", "$${A}", "$$${A}${B", "${A${B}}", "${1}", "${ A }$"} {
		escaped := strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
		s := parse(t, withHandler("type: H, with: {v: "+escaped+", "+escaped+": 1}, routes: {"+escaped+": M}"))
		h := s.Listeners[0].Handlers[0]
		checkSame(t, []string{h.With[0].Value.Text, h.With[1].Key.Value, h.Routes[0].Key.Text}, []string{text, text, text})
		checkSame(t, len(s.Variables), 0)
	}
}

func TestKeysAndExtensionsKeepNearMisses(t *testing.T) {
	s := parse(t, withHandler(`type: H, routes: {"${a.b}": M}`)+"x-notes: ${not a variable}\n")
	checkSame(t, s.Listeners[0].Handlers[0].Routes[0].Key.Text, "${a.b}")
}

func TestRulesWaitForAVariableWithNoDefault(t *testing.T) {
	s := parse(t, withListener("address: udp://${ADDR}, child_options: {max_write_buffer: ${MAX}}")+"shutdown: {quiet_period: 1h, timeout: ${T}}\n")
	checkSame(t, len(s.Rules), 2)
	checkSame(t, s.Listeners[0].Network, "udp")
}
