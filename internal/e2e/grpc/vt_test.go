package grpc_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// A fast has vtprotobuf's methods and no others. Like a generated one, it merges.
type fast struct {
	wire  []byte
	extra int // that SizeVT claims
}

func (m *fast) Reset()                     { m.wire = nil }
func (m *fast) SizeVT() int                { return len(m.wire) + m.extra }
func (m *fast) UnmarshalVT(b []byte) error { m.wire = append(m.wire, b...); return nil }

func (m *fast) MarshalToSizedBufferVT(b []byte) (int, error) {
	return copy(b[len(b)-len(m.wire):], m.wire), nil
}

// An heir has those methods only by embedding, and is really another message.
type heir struct {
	fast
	own proto.Message
}

func (m *heir) ProtoReflect() protoreflect.Message { return m.own.ProtoReflect() }
func (m *heir) Reset()                             { proto.Reset(m.own) }

func TestVTProtobufsMethodsAreUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, fixture.Config{Hooks: &hooks{Duplex: func(s duplex) error {
			var m fast
			var r ask
			if err := errors.Join(s.RecvMsg(&m), s.RecvMsg(&m), s.RecvMsg(&heir{own: &r})); err != nil {
				return err
			}
			if len(m.wire) != proto.Size(&r) {
				return fmt.Errorf("got %q and %v", m.wire, &r)
			}
			answer, err := proto.Marshal(&tell{Payload: payload(1)})
			return errors.Join(err, s.SendMsg(&fast{wire: answer}), s.SendMsg(&heir{own: &tell{Payload: payload(2)}}), s.SendMsg(&fast{extra: 9}))
		}}})
		s := open(t, n.plain)
		for range 3 {
			testkit.Must(t, s.Send(&ask{Payload: payload(7)}))
		}
		for size := 1; size <= 2; size++ {
			if r, err := s.Recv(); len(r.GetPayload().GetBody()) != size {
				t.Errorf("got %v, %v", r, err)
			}
		}
		_, err := s.Recv()
		expectStatus(t, err, codes.Internal, "grpc: error while marshaling: the message changed while it was being marshaled")
	})
}

// A trusting is a message whose UnmarshalVT only notes that it was called.
type trusting[M proto.Message] struct {
	own   M
	given bool
}

func (m *trusting[M]) ProtoReflect() protoreflect.Message       { return m.own.ProtoReflect() }
func (m *trusting[M]) Reset()                                   { proto.Reset(m.own) }
func (m *trusting[M]) UnmarshalVT([]byte) error                 { m.given = true; return nil }
func (*trusting[M]) SizeVT() int                                { return 0 }
func (*trusting[M]) MarshalToSizedBufferVT([]byte) (int, error) { return 0, nil }

func reader[M proto.Message](own M) func(duplex) error {
	return func(s duplex) error {
		m := &trusting[M]{own: own}
		if err := s.RecvMsg(m); err != nil {
			return err
		}
		return fmt.Errorf("given: %t", m.given)
	}
}

func field(number protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), value))
}

func TestUnmarshalVTGetsNothingThatProtobufWouldRefuse(t *testing.T) {
	var backward []byte // from the inside out, so that no level copies those in it
	for range 10_001 {
		for _, number := range []protowire.Number{6, 1} {
			head := protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.BytesType), uint64(len(backward)))
			slices.Reverse(head)
			backward = append(backward, head...)
		}
	}
	slices.Reverse(backward)
	deep := string(backward)
	for name, c := range map[string]struct {
		read       func(duplex) error
		wire, want string
	}{
		"text":                {reader(new(ask)), field(7, field(2, "né")) + field(3, field(2, "\xff")) + field(99, "\xff"), "given: true"},
		"bad text":            {reader(new(ask)), field(7, field(2, "\xff")), "invalid UTF-8"},
		"a map":               {reader(new(testpb.LoadBalancerStatsResponse)), field(1, field(1, "k")+"\x10\x01"), "given: true"},
		"bad text in a map":   {reader(new(testpb.LoadBalancerStatsResponse)), field(1, field(1, "\xff")), "invalid UTF-8"},
		"a wrong wire type":   {reader(new(testpb.LoadBalancerStatsResponse)), field(1, field(2, field(1, "k"))), "given: false"},
		"bad text in proto2":  {reader(new(descriptorpb.SourceCodeInfo)), field(1, field(3, "\xff")), "given: false"},
		"packed numbers":      {reader(new(descriptorpb.SourceCodeInfo)), field(1, field(1, "\x80\x01\x02")), "given: true"},
		"a cut packed number": {reader(new(descriptorpb.SourceCodeInfo)), field(1, field(1, "\x80")+"\x08\x01"), "invalid wire-format"},
		"a recursive type":    {reader(new(structpb.ListValue)), "", "given: false"},
		"deep nesting":        {reader(new(structpb.ListValue)), deep, "recursion depth"},
	} {
		synctest.Test(t, func(t *testing.T) {
			n := simulate(t, fixture.Config{Hooks: &hooks{Duplex: c.read}})
			body := string(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(c.wire)))) + c.wire
			if got := (rawCall{path: duplexMethod, body: strings.NewReader(body)}).send(t, n); !strings.Contains(got, c.want) {
				t.Errorf("%s: got %s, want %s", name, got, c.want)
			}
		})
	}
}
