// Package scaffold holds the files that loopgen init starts a server with.
//
// Each template is a txtar archive, and a text/template over [Data]. The
// archive's comment is how to try the running server.
package scaffold

import (
	"bytes"
	"embed"
	"encoding/binary"
	"path"
	"strconv"
	"strings"
	"text/template"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/spec"
)

// Names lists the templates. The first is the default.
var Names = []string{"line", "frames", "resp", "http", "grpc", "udp", "proxy"}

// SchemaFile is what the first line of each spec points an editor at.
const SchemaFile = "loopgen.schema.json"

//go:embed *.txtar
var archives embed.FS

// Data is what a template needs to know. Nothing in it is quoted on its way
// into a file, so it holds only the characters of an import path.
type Data struct {
	Name    string // of the server
	Package string // the import path of the main package
	Below   string // the directory of the other packages, if not the main one's
}

// Dir returns the directory of a package as a spec writes it.
func (d Data) Dir(pkg string) string { return "./" + path.Join(d.Below, pkg) }

// Import returns the import path of a package.
func (d Data) Import(pkg string) string { return path.Join(d.Package, d.Below, pkg) }

// FileOptions returns the part of a .proto file's descriptor that has its go_package, as it
// is within a string of Go. So a .pb.go file is what its generator would write for any module.
func (d Data) FileOptions(goPackage string) string {
	const options, goPackageOption = 8, 11 // the numbers of the fields
	quoted := strconv.Quote(field(options, field(goPackageOption, d.Import(goPackage))))
	return quoted[1 : len(quoted)-1]
}

// field encodes one of protobuf that has a length.
func field(number byte, value string) string {
	return string(binary.AppendUvarint([]byte{number<<3 | 2}, uint64(len(value)))) + value
}

// A File is one to write.
type File struct {
	Path    string // relative, with slashes
	Content []byte
}

// A Scaffold is a server's source, without what is generated from it.
type Scaffold struct {
	Files []File
	Try   string // a shell command that talks to the server
}

// Render fills in one of [Names].
func Render(name string, data Data) (*Scaffold, error) {
	t, err := template.ParseFS(archives, name+".txtar")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := t.Execute(&text, data); err != nil {
		return nil, err
	}
	archive := txtar.Parse(text.Bytes())
	s := &Scaffold{Try: strings.TrimSpace(string(archive.Comment))}
	for _, f := range archive.Files {
		s.Files = append(s.Files, File{path.Clean(f.Name), f.Data})
	}
	s.Files = append(s.Files, File{SchemaFile, spec.Schema()})
	return s, nil
}
