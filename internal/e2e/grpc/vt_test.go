package grpc_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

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
