//go:build linux

// Command net is the line echo on the standard library, with a goroutine for
// each connection.
package main

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"log"
	"net"

	"github.com/loopgen/loopgen/bench/peers/echo/lines"
)

// wholeLines makes one token of all the lines read so far, for one write a read.
func wholeLines(in []byte, _ bool) (int, []byte, error) {
	if n := bytes.LastIndexByte(in, '\n') + 1; n > 0 {
		return n, in[:n], nil
	}
	return 0, nil, nil
}

func echo(c net.Conn) {
	defer func() { _ = c.Close() }()
	scanner := bufio.NewScanner(c)
	scanner.Buffer(nil, lines.Max+len("\r\n"))
	scanner.Split(wholeLines)
	var out []byte
	for scanner.Scan() {
		var err error
		if out, _, err = lines.Echo(out[:0], scanner.Bytes()); err != nil {
			return
		}
		if _, err := c.Write(out); err != nil {
			return
		}
	}
}

func main() {
	addr := flag.String("listen", "127.0.0.1:7000", "address to listen on")
	flag.Parse()
	config := net.ListenConfig{KeepAlive: -1} // saves four system calls a connection
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	for {
		c, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go echo(c)
	}
}
