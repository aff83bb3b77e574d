//go:build interop

// Package schema holds the spec's JSON Schema to a validator, and to spec.Parse.
package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/tools/txtar"
	"gopkg.in/yaml.v3"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/spec"
	"github.com/loopgen/loopgen/templates/scaffold"
)

var checkout = os.DirFS("../../..")

// compile also checks the schema against draft-07's own.
func compile(t *testing.T) *jsonschema.Schema {
	t.Helper()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(spec.Schema()))
	testkit.Must(t, err)
	c := jsonschema.NewCompiler()
	testkit.Must(t, c.AddResource("loopgen.schema.json", doc))
	s, err := c.Compile("loopgen.schema.json")
	testkit.Must(t, err)
	return s
}

// decode reads YAML as an editor does: as JSON's values, with every key a string.
func decode(t *testing.T, source []byte) any {
	t.Helper()
	var root yaml.Node
	testkit.Must(t, yaml.Unmarshal(source, &root))
	var quoteKeys func(*yaml.Node)
	quoteKeys = func(n *yaml.Node) {
		for i, child := range n.Content {
			if n.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
				text := child.Value
				for _, item := range child.Content { // a list of route keys
					text += item.Value + ","
				}
				child.Kind, child.Content = yaml.ScalarNode, nil
				child.SetString(text)
			}
			quoteKeys(child)
		}
	}
	quoteKeys(&root)
	var doc any
	testkit.Must(t, root.Decode(&doc))
	return doc
}

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// specs returns each spec of the project that is meant to work: files, whole ones
// in the docs, and those of the scenarios that expect no error.
func specs(t *testing.T) map[string][]byte {
	t.Helper()
	all := map[string][]byte{}
	testkit.Must(t, fs.WalkDir(checkout, ".", func(name string, e fs.DirEntry, err error) error {
		switch ext := path.Ext(name); {
		case err != nil:
			return err
		case e.IsDir() && name != "." && strings.ContainsAny(e.Name()[:1], "._"):
			return fs.SkipDir
		case ext != ".yaml" && ext != ".md" && ext != ".txtar":
			return nil
		}
		content, err := fs.ReadFile(checkout, name)
		switch path.Ext(name) {
		case ".yaml":
			all[name] = content
		case ".md":
			for i, block := range yamlBlock.FindAllSubmatch(content, -1) {
				if bytes.HasPrefix(block[1], []byte("version:")) {
					all[fmt.Sprint(name, "#", i)] = block[1]
				}
			}
		case ".txtar":
			files := txtar.Parse(content).Files
			for _, f := range files {
				base, isSpec := strings.CutSuffix(f.Name, ".yaml")
				// A file with @block is a frame for a piece of the docs, and not YAML itself.
				if isSpec && !bytes.Contains(f.Data, []byte("@block ")) && !slices.ContainsFunc(files, func(want txtar.File) bool {
					return want.Name == "want/"+base && bytes.Contains(want.Data, []byte(f.Name+":"))
				}) {
					all[name+"#"+f.Name] = f.Data
				}
			}
		}
		return err
	}))
	for _, name := range scaffold.Names { // in place of their templates
		s, err := scaffold.Render(name, scaffold.Data{Name: "app", Package: "example.com/app"})
		testkit.Must(t, err)
		i := slices.IndexFunc(s.Files, func(f scaffold.File) bool { return f.Path == "loopgen.yaml" })
		all["templates/scaffold/"+name+".txtar#loopgen.yaml"] = s.Files[i].Content
	}
	// These configure other programs.
	maps.DeleteFunc(all, func(name string, _ []byte) bool {
		return strings.HasSuffix(name, "buf.gen.yaml") || strings.Contains(name, "/testdata/conformance/")
	})
	// It routes both default and "default", which JSON cannot tell apart.
	delete(all, "internal/generate/testdata/routes.txtar#loopgen.yaml")
	return all
}

func TestEverySpecIsValid(t *testing.T) {
	schema, all := compile(t), specs(t)
	for _, name := range []string{"examples/echo/loopgen.yaml", "docs/spec.md#0", "internal/generate/testdata/full.txtar#loopgen.yaml"} {
		if all[name] == nil {
			t.Errorf("%s was not found", name)
		}
	}
	for name, source := range all {
		t.Run(name, func(t *testing.T) { testkit.Must(t, schema.Validate(decode(t, source))) })
	}
}

// mappings calls f with each mapping in v whose keys are not the user's own.
func mappings(v any, at string, f func(at string, m map[string]any)) {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			mappings(item, fmt.Sprint(at, "/", i), f)
		}
	case map[string]any:
		if at != "/groups" {
			f(at, v)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key != "with" && key != "routes" {
				mappings(v[key], at+"/"+key, f)
			}
		}
	}
}

// The full spec has every key. Each in turn is joined by an unknown one, given a
// value that nothing takes, and left out.
func TestSchemaAgreesWithParse(t *testing.T) {
	source, err := fs.ReadFile(checkout, "spec/testdata/full.yaml")
	testkit.Must(t, err)
	schema, doc := compile(t), decode(t, source)
	verdicts := func() (parses, valid bool) {
		text, err := json.Marshal(doc)
		testkit.Must(t, err)
		_, err = spec.Parse("full.yaml", text)
		return err == nil, schema.Validate(doc) == nil
	}
	if parses, valid := verdicts(); !parses || !valid {
		t.Fatalf("unchanged: parses %v, valid %v", parses, valid)
	}
	mappings(doc, "", func(at string, m map[string]any) {
		m["colour"] = "red"
		if parses, valid := verdicts(); parses || valid {
			t.Errorf("an unknown key in %s: parses %v, valid %v", at, parses, valid)
		}
		delete(m, "colour")
		for _, key := range slices.Sorted(maps.Keys(m)) {
			value := m[key]
			m[key] = []any{[]any{[]any{}}}
			if parses, valid := verdicts(); parses || valid {
				t.Errorf("a list of lists for %s/%s: parses %v, valid %v", at, key, parses, valid)
			}
			delete(m, key)
			if parses, valid := verdicts(); parses && !valid {
				t.Errorf("only the schema requires %s/%s", at, key)
			}
			m[key] = value
		}
	})
}

func TestBuiltInCodecs(t *testing.T) {
	schema := compile(t)
	valid := func(codec string) bool {
		return schema.Validate(decode(t, []byte("{version: 1, name: x, listeners: [{address: 0, handlers: [codec: "+codec+"]}]}"))) == nil
	}
	for _, name := range builtin.Names() {
		if !valid(name) {
			t.Errorf("%s is refused", name)
		}
	}
	if valid("lines") {
		t.Error("lines is accepted")
	}
}
