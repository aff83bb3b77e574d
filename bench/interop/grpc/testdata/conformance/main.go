// This is a server under test for connectrpc's conformance runner, which sends it
// its settings, reads where it listens, and ends it with a signal.
package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"os"

	_ "google.golang.org/grpc/encoding/gzip"
	"google.golang.org/protobuf/proto"

	"example.com/app/pb"
	"example.com/app/server"
)

func main() {
	if err := start(); err != nil {
		log.Fatal(err)
	}
	select {}
}

func start() error {
	var request pb.ServerCompatRequest
	if err := read(&request); err != nil {
		return err
	}
	secure, err := tlsConfig(&request)
	if err != nil {
		return err
	}
	s, err := server.New(server.Config{
		SecureTLS: secure,
		Logger:    slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		LookupEnv: func(string) (string, bool) { return fmt.Sprint(cmp.Or(request.MessageReceiveLimit, 4<<20)), true },
	})
	if err != nil {
		return err
	}
	if err := s.Start(); err != nil {
		return err
	}
	addr := s.PlainAddr()
	if request.UseTls {
		addr = s.SecureAddr()
	}
	return write(&pb.ServerCompatResponse{Host: "127.0.0.1", Port: uint32(addr.(*net.TCPAddr).Port), PemCert: request.ServerCreds.GetCert()})
}

func tlsConfig(r *pb.ServerCompatRequest) (*tls.Config, error) {
	if !r.UseTls {
		return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return nil, errors.ErrUnsupported }}, nil
	}
	certificate, err := tls.X509KeyPair(r.ServerCreds.GetCert(), r.ServerCreds.GetKey())
	config := &tls.Config{Certificates: []tls.Certificate{certificate}}
	if len(r.ClientTlsCert) > 0 {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AppendCertsFromPEM(r.ClientTlsCert)
	}
	return config, err
}

func read(m proto.Message) error {
	var size uint32
	if err := binary.Read(os.Stdin, binary.BigEndian, &size); err != nil {
		return err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(os.Stdin, data); err != nil {
		return err
	}
	return proto.Unmarshal(data, m)
}

func write(m proto.Message) error {
	data, err := proto.MarshalOptions{}.MarshalAppend(binary.BigEndian.AppendUint32(nil, uint32(proto.Size(m))), m)
	if err == nil {
		_, err = os.Stdout.Write(data)
	}
	return err
}
