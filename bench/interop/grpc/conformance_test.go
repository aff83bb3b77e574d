//go:build interop

package grpc_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

// excused are the cases that fail, as they do for grpc-go. Each sends no message, or two, to a
// method that takes one. The suite wants UNIMPLEMENTED. The server says INTERNAL, as grpc-go
// does, so that a service's clients see no change. The runner fails if one of them passes.
var excused = []string{
	"**/unary/no-request",
	"**/unary/multiple-requests",
	"**/server-stream/no-request",
	"**/server-stream/multiple-requests",
}

func TestConnectConformance(t *testing.T) {
	module := strings.TrimSpace(testkit.Go(t, ".", "list", "-m", "-f", "{{.Dir}}", "connectrpc.com/conformance"))
	runner := rig.Tool(t, "connectconformance")
	const v1 = "connectrpc/conformance/v1/"
	program := buildServer(t, "conformance", protos{
		dir:    filepath.Join(module, "proto"),
		files:  []string{v1 + "config.proto", v1 + "service.proto", v1 + "server_compat.proto"},
		plugin: "protoc-gen-go-grpc",
	})
	for name, c := range map[string]struct{ config, want string }{
		"as for grpc-go": {filepath.Join(module, "testing", "grpc-impls-config.yaml"), "Total cases: 374\n370 passed, 0 failed"},
		"with TLS":       {"testdata/conformance/tls.yaml", "Total cases: 196\n192 passed, 0 failed"},
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{"--mode", "server", "--conf", c.config}
			for _, pattern := range excused {
				args = append(args, "--known-failing", pattern)
			}
			rig.Contains(t, rig.Output(t, "", runner, append(args, "--", program)...), c.want)
		})
	}
}
