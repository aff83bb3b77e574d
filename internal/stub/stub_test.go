package stub

import (
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

var pkg = types.NewPackage("example.com/app/p", "p")

func writeSource(t *testing.T, path, source string, mode os.FileMode) {
	t.Helper()
	testkit.Must(t, os.WriteFile(path, []byte(source), mode))
}

func TestImportsAreInserted(t *testing.T) {
	const tail = "\nvar V int\n"
	for source, want := range map[string]string{
		"package p":                            "package p\n\nimport (\n\t\"io\"\n\n\t\"m.io/m\"\n)\n" + tail,
		"package p // why\n":                   "package p // why\n\nimport (\n\t\"io\"\n\n\t\"m.io/m\"\n)\n" + tail,
		"package p\n\nimport \"fmt\" // why\n": "package p\n\nimport (\n\t\"fmt\" // why\n\t\"io\"\n\n\t\"m.io/m\"\n)\n" + tail,
		"package p\n\nimport (\n\t// why\n\t\"z.io/z\"\n)\n": "package p\n\nimport (\n\t\"io\"\n\n\t\"m.io/m\"\n\t// why\n\t\"z.io/z\"\n)\n" + tail,
		"package p\nimport (\"os\");var  X int":              "package p\nimport (\"io\"\n\t\"os\"\n\n\t\"m.io/m\");var  X int\n" + tail,
		"package p\n\n// int x;\nimport \"C\"\n":             "package p\n\nimport (\n\t\"io\"\n\n\t\"m.io/m\"\n)\n\n// int x;\nimport \"C\"\n" + tail,
		"\ufeffpackage p\r\n\r\nimport \"os\" // why\r\n":    "\ufeffpackage p\r\n\r\nimport (\r\n\t\"io\"\r\n\t\"os\" // why\r\n\r\n\t\"m.io/m\"\r\n)\r\n\r\nvar V int\r\n",
	} {
		path := filepath.Join(t.TempDir(), "p.go")
		writeSource(t, path, source, 0o666)
		folder, err := readFolder(filepath.Dir(path), pkg)
		testkit.Must(t, err)
		got, err := folder.files[path].extend([]addedImport{{path: "m.io/m"}, {path: "io"}}, "var V  int")
		if err != nil || string(got) != want {
			t.Errorf("%q:\n got %q, %v\nwant %q", source, got, err, want)
		}
	}
}

// addConstant plans a change to the file at path.
func addConstant(t *testing.T, path string) *Change {
	t.Helper()
	c := types.NewConst(token.NoPos, pkg, "C", types.Typ[types.Int], constant.MakeInt64(1))
	changes, err := changesFor([]*declaration{{object: c, owner: "P", dir: filepath.Dir(path), file: path}})
	testkit.Must(t, err)
	return changes[0]
}

func TestWriteKeepsALinkAndAMode(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "p.go")
	writeSource(t, target, "package p\n", 0o600)
	testkit.Must(t, os.Symlink(target, link))
	testkit.Must(t, addConstant(t, link).Write())

	info, err := os.Stat(target)
	testkit.Must(t, err)
	if content, _ := os.ReadFile(target); info.Mode() != 0o600 || !strings.Contains(string(content), "const C int = 1") {
		t.Errorf("%v: %s", info.Mode(), content)
	}
}

func TestWriteLosesNothing(t *testing.T) {
	const edit = "package p // saved meanwhile\n"
	for name, prepare := range map[string]func(path string) *Change{
		"has just changed": func(path string) *Change {
			writeSource(t, path, "package p\n", 0o666)
			defer writeSource(t, path, edit, 0o666)
			return addConstant(t, path)
		},
		"has just been made": func(path string) *Change {
			defer writeSource(t, path, edit, 0o666)
			return addConstant(t, path)
		},
		"is read-only": func(path string) *Change {
			writeSource(t, path, edit, 0o444)
			return addConstant(t, path)
		},
	} {
		path := filepath.Join(t.TempDir(), "p.go")
		err := prepare(path).Write()
		if content, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), name) || string(content) != edit {
			t.Errorf("%s: %v, and the file is %q", name, err, content)
		}
	}
}
