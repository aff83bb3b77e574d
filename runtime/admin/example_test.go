package admin_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/loopgen/loopgen/generated/kv"
)

// A server whose spec has admin gives its figures to the program, and to a
// registry of the program's own, even with the endpoints off.
func Example() {
	registry := prometheus.NewRegistry()
	srv, err := kv.New(kv.Config{Addr: "127.0.0.1:0", MetricsRegistry: registry, Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		err = srv.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
	c, err := net.Dial("tcp", srv.Addr().String())
	if err != nil {
		log.Fatal(err)
	}
	_, _ = io.WriteString(c, "PING\r\n")
	_, _ = bufio.NewReader(c).ReadString('\n')
	_ = c.Close()

	families, _ := registry.Gather()
	fmt.Println(families[0].GetName()[:len("loopgen_")])

	_ = srv.Shutdown(context.Background())
	stats := srv.Stats().Listeners["kv"]
	fmt.Println(stats.Opened, "connection,", stats.BytesReceived, "bytes in,", stats.BytesSent, "out")
	// Output:
	// loopgen_
	// 1 connection, 6 bytes in, 7 out
}
