//go:build interop

package grpc_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestVtprotobuf(t *testing.T) {
	program := buildServer(t, "vtproto", protos{dir: "testdata/vtproto", files: []string{"shelf.proto"}, plugin: "protoc-gen-go-vtproto"})
	addr := testkit.Run(t, program).Addr("shelf")

	// A box's label is on the wire as these bytes are.
	c, last := dial(t, addr), ""
	for _, label := range []string{"é", strings.Repeat("a", 3<<20), strings.Repeat("b", 3<<20), "c", "d", ""} {
		var box wrapperspb.BytesValue
		testkit.Must(t, c.Invoke(t.Context(), "/shelf.Shelf/Swap", wrapperspb.Bytes([]byte(label)), &box))
		rig.Equal(t, string(box.Value), last)
		last = label
	}
	err := c.Invoke(t.Context(), "/shelf.Shelf/Swap", wrapperspb.Bytes([]byte("\xff")), new(wrapperspb.BytesValue))
	rig.Contains(t, fmt.Sprint(err), "invalid UTF-8")

	const first, second = `{"label":"größe","things":["AQID",""],"inner":{"a":{"things":["BA=="]}}}`, `{"things":["BQ=="]}`
	out := rig.Output(t, "", rig.Tool(t, "grpcurl"), "-plaintext", "-d", first+second+"{}", addr.String(), "shelf.Shelf/Reverse")
	rig.Equal(t, strings.Join(strings.Fields(out), ""), "{}"+second+first)
}
