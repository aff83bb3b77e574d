//go:build interop

package grpc_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/pluginpb"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

// protos are files to compile into the package example.com/app/pb.
type protos struct {
	dir    string
	files  []string
	plugin string // for the services
}

// buildServer does what a user would with a directory of testdata: it runs protobuf's
// plugins, loopgen and the compiler, in a module that has the requirements of this one.
func buildServer(t *testing.T, name string, p protos) string {
	dir, root := t.TempDir(), testkit.Root(t)
	testkit.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))))
	for _, file := range []string{"go.mod", "go.sum"} {
		testkit.WriteFile(t, filepath.Join(dir, file), testkit.ReadFile(t, filepath.Join(root, "bench", file)))
	}
	testkit.Go(t, dir, "mod", "edit", "-module", "example.com/app", "-replace", "github.com/loopgen/loopgen="+root)
	p.compile(t, filepath.Join(dir, "pb"))
	file, err := generate.Generate(dir)
	testkit.Must(t, err)
	testkit.WriteFile(t, file.Path, file.Content)
	return testkit.Build(t, dir)
}

// compile stands in for protoc.
func (p protos) compile(t *testing.T, out string) {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: []string{p.dir}})}
	compiled, err := compiler.Compile(t.Context(), p.files...)
	testkit.Must(t, err)
	request := &pluginpb.CodeGeneratorRequest{FileToGenerate: p.files}
	var parameters []string
	for _, file := range compiled {
		request.ProtoFile = withImports(request.ProtoFile, file)
		parameters = append(parameters, "M"+file.Path()+"=example.com/app/pb;pb")
	}
	request.Parameter = new(strings.Join(parameters, ","))
	input, err := proto.Marshal(request)
	testkit.Must(t, err)

	for _, plugin := range []string{"protoc-gen-go", p.plugin} {
		cmd := exec.CommandContext(t.Context(), rig.Tool(t, plugin))
		cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
		output, err := cmd.Output()
		testkit.Must(t, err)
		var response pluginpb.CodeGeneratorResponse
		testkit.Must(t, proto.Unmarshal(output, &response))
		if response.Error != nil {
			t.Fatalf("%s: %s", plugin, response.GetError())
		}
		for _, file := range response.File {
			testkit.WriteFile(t, filepath.Join(out, filepath.Base(file.GetName())), []byte(file.GetContent()))
		}
	}
}

// withImports appends a file to those that lack it, after all that it imports.
func withImports(files []*descriptorpb.FileDescriptorProto, file protoreflect.FileDescriptor) []*descriptorpb.FileDescriptorProto {
	for _, f := range files {
		if f.GetName() == file.Path() {
			return files
		}
	}
	for i := range file.Imports().Len() {
		files = withImports(files, file.Imports().Get(i))
	}
	return append(files, protodesc.ToFileDescriptorProto(file))
}
