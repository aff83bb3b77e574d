//go:build interop

package grpc_test

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/loopgen/loopgen/bench/interop/grpc/server"
	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

// grpcurl has no .proto here: all that it knows comes from reflection.
func TestGrpcurl(t *testing.T) {
	const service, health = "grpc.testing.TestService", "grpc.health.v1.Health"
	program := rig.Tool(t, "grpcurl")
	withAndWithoutTLS(t, func(t *testing.T, secure bool) {
		var down atomic.Bool
		e := start(t, secure, server.Parts{Ready: func() error {
			if down.Load() {
				return errors.New("down")
			}
			return nil
		}}, loopgrpc.Options{})
		args := func(data string, words ...string) []string {
			flags := []string{"-plaintext"}
			if secure {
				flags = []string{"-cacert", e.caFile}
			}
			if data != "" {
				flags = append(flags, "-d", data)
			}
			return slices.Concat(flags, []string{e.addr.String()}, words)
		}
		grpcurl := func(data string, words ...string) string {
			t.Helper()
			return strings.Join(strings.Fields(rig.Output(t, "", program, args(data, words...)...)), " ")
		}
		fails := func(data, method string, code codes.Code) {
			t.Helper()
			if exit := testkit.Run(t, program, args(data, method)...).ExitCode(); exit != 64+int(code) {
				t.Errorf("%s: grpcurl exited with %d, want 64 and %v", method, exit, code)
			}
		}

		rig.Equal(t, grpcurl("", "list"), health+" grpc.reflection.v1.ServerReflection grpc.reflection.v1alpha.ServerReflection "+
			service+" xds.service.orca.v3.OpenRcaService")
		rig.Contains(t, grpcurl("", "describe", service), "rpc FullDuplexCall ( stream .grpc.testing.StreamingOutputCallRequest )")
		rig.Contains(t, grpcurl("", "describe", "grpc.testing.Payload"), "bytes body = 2;")

		const three = `{ "payload": { "body": "AAAA" } }`
		const askForThree = `{"response_parameters": [{"size": 3}]}`
		rig.Equal(t, grpcurl(`{"response_size": 3}`, service+"/UnaryCall"), three)
		rig.Equal(t, grpcurl(three+three, service+"/StreamingInputCall"), `{ "aggregatedPayloadSize": 6 }`)
		rig.Equal(t, grpcurl(askForThree, service+"/StreamingOutputCall"), three)
		rig.Equal(t, grpcurl(askForThree+askForThree, service+"/FullDuplexCall"), three+" "+three)
		fails(`{"response_status": {"code": 9}}`, service+"/UnaryCall", codes.FailedPrecondition)
		fails("", service+"/UnimplementedCall", codes.Unimplemented)

		rig.Equal(t, grpcurl("", health+"/Check"), `{ "status": "SERVING" }`)
		rig.Equal(t, grpcurl(`{"service": "`+service+`"}`, health+"/Check"), `{ "status": "SERVING" }`)
		rig.Contains(t, grpcurl("", health+"/List"), `"`+service+`": { "status": "SERVING" }`)
		fails(`{"service": "none"}`, health+"/Check", codes.NotFound)

		watch := testkit.Run(t, program, args("", health+"/Watch")...)
		watch.Log.Await(t, `"SERVING"`)
		down.Store(true)
		watch.Log.Await(t, `"NOT_SERVING"`)
		rig.Equal(t, grpcurl("", health+"/Check"), `{ "status": "NOT_SERVING" }`)
	})
}
