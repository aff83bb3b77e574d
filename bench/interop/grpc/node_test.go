//go:build interop

package grpc_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/loopgen/loopgen/bench/interop/grpc/server"
	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

// A witness logs the server's side of each call that has a name in its metadata.
type witness struct{ *testkit.Log }

func (witness) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (witness) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (witness) HandleConn(context.Context, stats.ConnStats)                       {}

func (w witness) HandleRPC(ctx context.Context, event stats.RPCStats) {
	for _, name := range metadata.ValueFromIncomingContext(ctx, "name") {
		switch e := event.(type) {
		case *stats.Begin:
			_, has := ctx.Deadline()
			_, _ = fmt.Fprintln(w, name, "has a deadline:", has)
		case *stats.InPayload:
			_, _ = fmt.Fprintln(w, name, "came compressed:", e.CompressedLength < e.Length)
		case *stats.OutPayload:
			_, _ = fmt.Fprintln(w, name, "left compressed:", e.CompressedLength < e.Length)
		case *stats.End:
			_, _ = fmt.Fprintln(w, name, "ended:", status.Code(e.Error))
		}
	}
}

func TestGrpcJS(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS("testdata/node")))
	rig.Output(t, "", "npm", "ci", "--prefix", dir, "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier")
	descriptors, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: withImports(nil, testpb.File_grpc_testing_test_proto)})
	testkit.Must(t, err)
	testkit.WriteFile(t, filepath.Join(dir, "descriptors"), descriptors)

	withAndWithoutTLS(t, func(t *testing.T, secure bool) {
		seen := witness{testkit.NewLog(t)}
		e := start(t, secure, server.Parts{}, loopgrpc.Options{StatsHandlers: []stats.Handler{seen}})
		out := rig.Output(t, "", "node", filepath.Join(dir, "client.js"), filepath.Join(dir, "descriptors"), e.addr.String(), e.caFile)
		rig.Contains(t, out, " pass 13\n", " fail 0\n")
		for _, line := range []string{"deadline has a deadline: true", "cancel ended: Canceled", "gzip came compressed: true", "gzip left compressed: true"} {
			seen.Await(t, line)
		}
	})
}
