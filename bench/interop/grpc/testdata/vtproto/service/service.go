// Package service keeps messages for longer than the buffers that they came in.
package service

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"example.com/app/pb"
)

type Shelf struct {
	pb.UnimplementedShelfServer
	kept atomic.Pointer[pb.Box]
}

func NewShelf() *Shelf { return new(Shelf) }

// Swap returns a nil message the first time.
func (s *Shelf) Swap(_ context.Context, box *pb.Box) (*pb.Box, error) { return s.kept.Swap(box), nil }

// Reverse reads into one message again and again.
func (*Shelf) Reverse(stream pb.Shelf_ReverseServer) error {
	var boxes []*pb.Box
	for box := new(pb.Box); ; {
		if err := stream.RecvMsg(box); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		boxes = append(boxes, box.CloneVT())
	}
	for _, box := range slices.Backward(boxes) {
		if err := stream.Send(box); err != nil {
			return err
		}
	}
	return nil
}
