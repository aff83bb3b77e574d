// Package service does as each request of the conformance suite says, and tells what it has seen.
// It uses only the API of grpc-go.
package service

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"time"

	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"example.com/app/pb"
)

type Conformance struct {
	pb.UnimplementedConformanceServiceServer
}

func (*Conformance) Unary(ctx context.Context, r *pb.UnaryRequest) (*pb.UnaryResponse, error) {
	c := begin(ctx)
	c.note(r)
	payload, err := c.single(r.ResponseDefinition)
	return &pb.UnaryResponse{Payload: payload}, err
}

func (*Conformance) ClientStream(stream pb.ConformanceService_ClientStreamServer) error {
	c := begin(stream.Context())
	first, err := receive(c, stream.Recv)
	if err == nil {
		err = receiveRest(c, stream.Recv)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	payload, err := c.single(first.GetResponseDefinition())
	if err != nil {
		return err
	}
	return stream.SendAndClose(&pb.ClientStreamResponse{Payload: payload})
}

func (*Conformance) ServerStream(r *pb.ServerStreamRequest, stream pb.ConformanceService_ServerStreamServer) error {
	c := begin(stream.Context())
	c.note(r)
	send := func(p *pb.ConformancePayload) error { return stream.Send(&pb.ServerStreamResponse{Payload: p}) }
	return c.several(r.ResponseDefinition, send, func() error { return nil })
}

func (*Conformance) BidiStream(stream pb.ConformanceService_BidiStreamServer) error {
	c := begin(stream.Context())
	first, err := receive(c, stream.Recv)
	if err == nil && !first.FullDuplex {
		err = receiveRest(c, stream.Recv)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	send := func(p *pb.ConformancePayload) error { return stream.Send(&pb.BidiStreamResponse{Payload: p}) }
	return c.several(first.GetResponseDefinition(), send, func() error {
		if !first.FullDuplex {
			return nil
		}
		if _, err := receive(c, stream.Recv); !errors.Is(err, io.EOF) {
			return err
		}
		return nil
	})
}

// A call gathers what has arrived since its last response.
type call struct {
	ctx  context.Context
	seen *pb.ConformancePayload_RequestInfo // nil for nothing
}

func begin(ctx context.Context) *call {
	seen := new(pb.ConformancePayload_RequestInfo)
	if deadline, ok := ctx.Deadline(); ok {
		seen.TimeoutMs = new(time.Until(deadline).Milliseconds())
	}
	md, _ := metadata.FromIncomingContext(ctx)
	for name, values := range md {
		header := &pb.Header{Name: name}
		for _, value := range values {
			if strings.HasSuffix(name, "-bin") {
				value = base64.RawStdEncoding.EncodeToString([]byte(value))
			}
			header.Value = append(header.Value, value)
		}
		seen.RequestHeaders = append(seen.RequestHeaders, header)
	}
	return &call{ctx, seen}
}

func (c *call) note(request proto.Message) {
	if c.seen == nil {
		c.seen = new(pb.ConformancePayload_RequestInfo)
	}
	c.seen.Requests = append(c.seen.Requests, must(anypb.New(request)))
}

func receive[M proto.Message](c *call, recv func() (M, error)) (M, error) {
	request, err := recv()
	if err == nil {
		c.note(request)
	}
	return request, err
}

// receiveRest returns io.EOF if all is well.
func receiveRest[M proto.Message](c *call, recv func() (M, error)) error {
	for {
		if _, err := receive(c, recv); err != nil {
			return err
		}
	}
}

func (c *call) single(d *pb.UnaryResponseDefinition) (*pb.ConformancePayload, error) {
	err := errors.Join(grpc.SetHeader(c.ctx, toMetadata(d.GetResponseHeaders())), grpc.SetTrailer(c.ctx, toMetadata(d.GetResponseTrailers())))
	if err != nil {
		return nil, err
	}
	if err := c.delay(d.GetResponseDelayMs()); err != nil {
		return nil, err
	}
	return &pb.ConformancePayload{Data: d.GetResponseData(), RequestInfo: c.seen}, failure(d.GetError(), c.seen)
}

// several calls sent after each response.
func (c *call) several(d *pb.StreamResponseDefinition, send func(*pb.ConformancePayload) error, sent func() error) error {
	err := errors.Join(grpc.SendHeader(c.ctx, toMetadata(d.GetResponseHeaders())), grpc.SetTrailer(c.ctx, toMetadata(d.GetResponseTrailers())))
	if err != nil {
		return err
	}
	if len(d.GetResponseData()) == 0 {
		return failure(d.GetError(), c.seen)
	}
	for _, data := range d.ResponseData {
		if err := c.delay(d.ResponseDelayMs); err != nil {
			return err
		}
		if err := send(&pb.ConformancePayload{Data: data, RequestInfo: c.seen}); err != nil {
			return err
		}
		c.seen = nil
		if err := sent(); err != nil {
			return err
		}
	}
	return failure(d.Error, nil)
}

func (c *call) delay(milliseconds uint32) error {
	select {
	case <-time.After(time.Duration(milliseconds) * time.Millisecond):
		return nil
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

// failure returns nil unless an error is wanted.
func failure(wanted *pb.Error, seen *pb.ConformancePayload_RequestInfo) error {
	if wanted == nil {
		return nil
	}
	s := &spb.Status{Code: int32(wanted.Code), Message: wanted.GetMessage(), Details: wanted.Details}
	if seen != nil {
		s.Details = append(s.Details, must(anypb.New(seen)))
	}
	return status.ErrorProto(s)
}

// toMetadata decodes binary values, which the suite gives as they are on the wire.
func toMetadata(headers []*pb.Header) metadata.MD {
	md := metadata.MD{}
	for _, h := range headers {
		for _, value := range h.Value {
			if strings.HasSuffix(strings.ToLower(h.Name), "-bin") {
				value = string(must(base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))))
			}
			md.Append(h.Name, value)
		}
	}
	return md
}

// must is for what only a mistake in the suite could cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
