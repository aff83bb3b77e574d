package grpcgen

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	_ "google.golang.org/grpc/encoding/gzip" // which clients take for granted
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A format is how the messages of a call are encoded, in both directions.
type format struct {
	contentType string
	codec       codec
	encoding    string              // as the client has named it
	compressor  encoding.Compressor // nil for none, and for one that is not registered
}

// formatOf is for a call that is not plain, whose fields it also checks. The error is a status.
func formatOf(r exchange.Request) (*format, error) {
	if len(r.Host()) == 0 {
		return nil, status.Error(codes.Internal, "no host or :authority header present")
	}
	f, subtype := &format{contentType: httpmsg.GRPCType}, ""
	for name, value := range r.Headers() {
		switch {
		case string(name) == "content-type" && httpmsg.IsGRPC(value) && len(value) > len(httpmsg.GRPCType)+1:
			subtype = string(value[len(httpmsg.GRPCType)+1:])
			f.contentType = httpmsg.GRPCType + "+" + subtype
		case string(name) == "grpc-encoding":
			f.encoding = string(value)
		case string(name) == "grpc-timeout" && parseTimeout(value) < 0:
			return nil, status.Errorf(codes.Internal, "malformed grpc-timeout: %q is not one to eight digits and a unit", clip(value))
		case isBinary(name):
			if _, err := appendBinary(nil, value); err != nil {
				return nil, status.Errorf(codes.Internal, "malformed binary metadata %q in header %q: %v", clip(value), clip(name), err)
			}
		}
	}
	f.codec = codecNamed(cmp.Or(strings.ToLower(subtype), "proto"))
	if f.compresses() {
		f.compressor = encoding.GetCompressor(f.encoding)
	}
	return f, nil
}

// refuseOther answers a request for a method that is not a call.
func refuseOther(c responder, r exchange.Request) error {
	if r.Head().Version.Major < 2 {
		return &http1.Error{Status: http.StatusHTTPVersionNotSupported, Message: "gRPC needs HTTP/2, and this request is " + r.Head().Version.Name}
	}
	s := status.Newf(codes.InvalidArgument, "invalid gRPC request content-type %q", clip(r.Header("content-type")))
	return refuse(c, http.StatusUnsupportedMediaType, s)
}

func (f *format) compresses() bool { return f.encoding != "" && f.encoding != encoding.Identity }

// check refuses a compression that the program has not registered.
func (f *format) check() error {
	if f.compressor == nil && f.compresses() {
		return status.Errorf(codes.Unimplemented, "grpc: Decompressor is not installed for grpc-encoding %q", clip(f.encoding))
	}
	return nil
}

// encode returns a message, and the size of its payload before any compression.
func (f *format) encode(v any) (b *buffer, size int, err error) {
	if v == nil {
		return newMessage(0), 0, nil
	}
	if b, err = f.codec.marshal(v); err != nil {
		return nil, 0, status.Errorf(codes.Internal, "grpc: error while marshaling: %v", err)
	}
	size = b.size() - prefixSize
	if f.compressor == nil || size == 0 {
		b.fillPrefix(0)
		return b, size, nil
	}
	defer b.free()
	packed := &bufferWriter{newMessage(0)}
	w, err := f.compressor.Compress(packed)
	if err == nil {
		_, err = w.Write(b.data[prefixSize:])
		err = errors.Join(err, w.Close())
	}
	if err != nil {
		return nil, 0, status.Errorf(codes.Internal, "grpc: error while compressing: %v", err)
	}
	packed.fillPrefix(1)
	return packed.buffer, size, nil
}

type bufferWriter struct{ *buffer }

func (w *bufferWriter) Write(p []byte) (int, error) {
	w.buffer = w.with(p)
	return len(p), nil
}

// inflate stops once it is past the limit. It calls reserve with the memory that it has, as that grows.
func (f *format) inflate(m message, limit int, reserve func(int) error) (*buffer, error) {
	switch {
	case m.flag != 1:
		return nil, status.Errorf(codes.Internal, "grpc: received unexpected payload format %d", m.flag)
	case f.compressor == nil:
		return nil, status.Error(codes.Internal, "grpc: compressed flag set with identity or empty encoding")
	}
	r, err := f.compressor.Decompress(bytes.NewReader(m.payload))
	if err != nil {
		return nil, status.Errorf(codes.Internal, "grpc: failed to decompress the message: %v", err)
	}
	if closer, ok := r.(io.Closer); ok {
		defer closer.Close() //nolint:errcheck // it only reads
	}
	for b := newBuffer(0); ; b = b.grown(1) {
		if err := reserve(b.memory()); err != nil {
			return nil, err
		}
		n, err := r.Read(b.data[b.size() : b.size()+min(b.memory()-b.size()-1, limit-b.size())+1])
		b.data = b.data[:b.size()+n]
		switch {
		case b.size() > limit:
			return nil, status.Errorf(codes.ResourceExhausted, "grpc: received message after decompression larger than max %d", limit)
		case err == io.EOF:
			return b, nil
		case err != nil:
			return nil, status.Errorf(codes.Internal, "grpc: failed to read decompressed data: %v", err)
		}
	}
}
