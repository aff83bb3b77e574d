package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

const referencePath = "../docs/spec.md"

// A marker stands before the table of a section, which runs to the next empty line.
// With ", beyond OTHER", the keys that are the same in that section are only named.
var keyTable = regexp.MustCompile(`(?m)^<!-- keys of (.*?)(?:, beyond (.*))? -->\n(?:.+\n)*`)

func row(k keyInfo) string {
	def := ""
	if k.required {
		def = "required"
	} else if k.def != "" {
		def = "`" + k.def + "`"
	}
	return fmt.Sprintf("| `%s` | %s | %s | %s |\n", k.name, k.kind, def, k.description())
}

// table has a row for each key of o, and one for all those that other, if any, has too.
func table(o, other *outline) string {
	out := "| Key | Value | Default | Meaning |\n|---|---|---|---|\n"
	var shared []string
	for _, k := range o.keys {
		if other != nil && slices.ContainsFunc(other.keys, func(theirs keyInfo) bool { return row(theirs) == row(k) }) {
			shared = append(shared, "`"+k.name+"`")
		} else {
			out += row(k)
		}
	}
	if len(shared) > 0 {
		out += fmt.Sprintf("| %s | | | As in %s. |\n", strings.Join(shared, ", "), other.title)
	}
	return out
}

func TestReferenceHasEveryTable(t *testing.T) {
	all := map[string]*outline{}
	for _, o := range topLevel.outlines() {
		all[o.title] = o
	}
	missing := maps.Clone(all)
	page := readFile(t, referencePath)
	fresh := keyTable.ReplaceAllStringFunc(page, func(old string) string {
		m := keyTable.FindStringSubmatch(old)
		marker, _, _ := strings.Cut(old, "\n")
		o, other := missing[m[1]], all[m[2]]
		if o == nil || other == nil && m[2] != "" {
			t.Fatalf("%s: %s is repeated, or names no section", referencePath, marker)
		}
		delete(missing, o.title)
		return marker + "\n" + table(o, other)
	})
	for title := range missing {
		t.Errorf("%s lacks the line <!-- keys of %s -->", referencePath, title)
	}
	if *update {
		writeFile(t, referencePath, []byte(fresh))
	} else if fresh != page {
		t.Errorf("the tables in %s are stale: run go test ./spec -update", referencePath)
	}
}

func TestReferenceExamplesAreValid(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readFile(t, referencePath), -1)
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, example := range examples {
		parse(t, example[1])
	}
}

// schemaKeys lists the paths of the keys in s, with * for a name of the user's.
func schemaKeys(t *testing.T, path string, s schema) []string {
	t.Helper()
	var keys []string
	if len(s.Properties) > 0 && string(s.Others) != "false" {
		t.Errorf("%s allows unknown keys", path)
	}
	for name, property := range s.Properties {
		if property.Description == "" {
			t.Errorf("%s.%s has no description", path, name)
		}
		keys = append(append(keys, path+"."+name), schemaKeys(t, path+"."+name, property)...)
	}
	if s.Items != nil {
		keys = append(keys, schemaKeys(t, path, *s.Items)...)
	}
	for _, choice := range s.AnyOf {
		keys = append(keys, schemaKeys(t, path, choice)...)
	}
	if strings.HasPrefix(string(s.Others), "{") {
		keys = append(keys, schemaKeys(t, path+".*", decodeSchema(t, s.Others))...)
	}
	return keys
}

func decodeSchema(t *testing.T, data []byte) (s schema) {
	t.Helper()
	if err := json.Unmarshal(data, &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func specKeys(path string, n *yaml.Node, keys map[string]bool) {
	if n.Kind != yaml.MappingNode {
		for _, item := range n.Content {
			specKeys(path, item, keys)
		}
		return
	}
	for pair := range slices.Chunk(n.Content, 2) {
		switch name := pair[0].Value; {
		case path == ".groups" || path == ".protocols.phases":
			specKeys(path+".*", pair[1], keys)
		case name == "with" || name == "routes" || name == "types" || name == "escapes":
			keys[path+"."+name] = true
		default:
			keys[path+"."+name] = true
			specKeys(path+"."+name, pair[1], keys)
		}
	}
}

// The specs are checked value by value in TestEveryKey, TestGroups, TestGRPC and
// TestProtocols, so this also fails for a new key that has no test.
func TestSchemaHasTheKeysOfTheFullSpec(t *testing.T) {
	used := map[string]bool{}
	for _, name := range []string{"testdata/full.yaml", "testdata/groups.yaml", "testdata/grpc.yaml", "testdata/protocols.yaml"} {
		var full yaml.Node
		if err := yaml.Unmarshal([]byte(readFile(t, name)), &full); err != nil {
			t.Fatal(err)
		}
		specKeys("", &full, used)
	}
	for key := range maps.Clone(used) { // their entries have one form
		used[strings.Replace(key, ".handlers.use", ".handlers.middleware", 1)] = true
	}
	for key := range maps.Clone(used) { // a client and an upgrade share these with a listener
		used[strings.Replace(key, ".listeners.child_options", ".clients.options", 1)] = true
		used[strings.Replace(key, ".listeners.replies", ".clients.replies", 1)] = true
		used[strings.Replace(key, ".listeners.replies", ".listeners.upgrades.replies", 1)] = true
		used[strings.Replace(key, ".listeners.handlers", ".clients.handlers", 1)] = true
		used[strings.Replace(key, ".listeners.handlers", ".listeners.upgrades.handlers", 1)] = true
		used[strings.Replace(key, ".listeners.tls", ".listeners.upgrades.tls", 1)] = true
		used[strings.Replace(key, ".listeners.replies", ".clients.upgrades.replies", 1)] = true
		used[strings.Replace(key, ".listeners.handlers", ".clients.upgrades.handlers", 1)] = true
		used[strings.Replace(key, ".clients.tls", ".clients.upgrades.tls", 1)] = true
	}
	got := schemaKeys(t, "", decodeSchema(t, Schema()))
	slices.Sort(got)
	checkSame(t, slices.Compact(got), slices.Sorted(maps.Keys(used)))
}

func TestSchemaDetails(t *testing.T) {
	root := decodeSchema(t, Schema())
	checkSame(t, root.Dialect, "http://json-schema.org/draft-07/schema#")
	checkSame(t, root.Required, []string{"version", "name"})
	checkSame(t, slices.Collect(maps.Keys(root.Patterns)), []string{"^[xX]-"})

	group := decodeSchema(t, root.Properties["groups"].Others).Properties
	checkSame(t, group["select"].Enum, []string{"block", "spin"})
	checkSame(t, []*int{group["io_ratio"].AnyOf[0].Minimum, group["io_ratio"].AnyOf[0].Maximum}, []*int{new(1), new(100)})

	if mode := root.Properties["listeners"].Items.Properties["options"].Properties["mode"]; !strings.HasSuffix(mode.Description, "Only for unix.") {
		t.Errorf("mode is described as %q", mode.Description)
	}

	o := root.Properties["listeners"].Items.Properties["child_options"].Properties
	checkSame(t, []json.RawMessage{o["tcp_nodelay"].Default, o["read_idle"].Default, o["write_watermarks"].Default},
		[]json.RawMessage{[]byte(`true`), []byte(`0`), []byte(`["32KiB","64KiB"]`)})
}
