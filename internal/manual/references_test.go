package manual

import (
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/loopgen/loopgen/internal/testkit"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading     = regexp.MustCompile(`^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
	codeSpan    = regexp.MustCompile("`[^`]+`")
	selector    = regexp.MustCompile(`\w+(\.[A-Z]\w*)+`)
)

func TestLinks(t *testing.T) {
	pages, anchors := readPages(t), map[string][]string{}
	for _, p := range pages {
		p.each(heading, func(_ int, m []string) { // as GitHub names them
			anchors[p.path] = append(anchors[p.path], strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
		})
	}
	for _, p := range pages {
		p.each(link, func(line int, m []string) {
			target, anchor := p.path, m[2]
			if strings.Contains(m[1], "://") {
				return
			} else if m[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s:%d: %v", p.path, line, err)
			} else if anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s:%d: %s has no heading for #%s", p.path, line, target, anchor)
			}
		})
	}
}

// TestNames checks each pkg.Name and Type.Member in inline code whose left side the runtime has.
func TestNames(t *testing.T) {
	members := runtimeMembers(t)
	for _, p := range readPages(t) {
		p.each(codeSpan, func(line int, m []string) {
			for _, name := range selector.FindAllString(m[0], -1) {
				parts := strings.Split(name, ".")
				for i, right := range parts[1:] {
					if have, ours := members[parts[i]]; ours && !slices.Contains(have, right) {
						t.Errorf("%s:%d: %s has no %s", p.path, line, parts[i], right)
					}
				}
			}
		})
	}
}

// runtimeMembers returns what may follow the name of each package and type.
func runtimeMembers(t *testing.T) map[string][]string {
	// Syntax is read in this process, so a change to the runtime also voids go test's cached result.
	config := &packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax}
	// The pages' json may be either package.
	loaded, err := packages.Load(config, "./runtime/...", "./generated/...", "encoding/json")
	testkit.Must(t, err)
	if packages.PrintErrors(loaded) > 0 {
		t.Fatal("the runtime does not compile")
	}
	members := map[string][]string{"Config": {"LookupEnv", "TLS", "TrustedProxies", "TracerProvider"}} // which no server among those has
	for _, pkg := range loaded {
		scope, public := pkg.Types.Scope(), !strings.Contains(pkg.PkgPath, "/internal/")
		if public {
			members[pkg.Name] = append(members[pkg.Name], scope.Names()...)
		}
		for _, name := range scope.Names() {
			// Only the servers generated for the runtime's tests have every field of a Config.
			if object, ok := scope.Lookup(name).(*types.TypeName); ok && object.Exported() && (public || name == "Config" && scope.Lookup("Main") != nil) {
				members[name] = append(members[name], fieldsAndMethods(object.Type())...)
			}
		}
	}
	return members
}

func fieldsAndMethods(typ types.Type) (names []string) {
	if s, ok := typ.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			names = append(names, field.Name())
		}
	}
	if !types.IsInterface(typ) {
		typ = types.NewPointer(typ)
	}
	for method := range types.NewMethodSet(typ).Methods() {
		names = append(names, method.Obj().Name())
	}
	return names
}
