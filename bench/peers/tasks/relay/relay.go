// Package relay is the work of the tasks suite, which is the same for every
// contestant: batons that two loops post back and forth. See duel.Relay.
package relay

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"net"
	"sync"
)

// Prepare returns a function that posts task to loop 0 or 1. It is called ahead
// of the work, so that a library's wrapper for the task is not measured.
type Prepare func(loop int, task func()) (post func() error)

// Main answers requests at the address of -listen, one client at a time.
func Main(prepare Prepare) {
	addr := flag.String("listen", "127.0.0.1:7400", "address to listen on")
	flag.Parse()
	listener, err := net.Listen("tcp", *addr)
	Check(err)
	for {
		conn, err := listener.Accept()
		Check(err)
		serve(conn, prepare)
		Check(conn.Close())
	}
}

// Check ends the program on an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A baton belongs to the loop that it was last posted to.
type baton struct {
	hops, goal int
	post       [2]func() error
	_          [32]byte // a cache line each
}

func newBaton(prepare Prepare, finished func()) *baton {
	b := new(baton)
	for loop := range b.post {
		b.post[loop] = prepare(loop, func() {
			if b.hops++; b.hops < b.goal {
				Check(b.post[1-loop]())
			} else {
				finished()
			}
		})
	}
	return b
}

func serve(conn net.Conn, prepare Prepare) {
	var batons []*baton
	var running sync.WaitGroup
	for requests := bufio.NewReader(conn); ; {
		var inFlight, hops, ran int
		if _, err := fmt.Fscanln(requests, &inFlight, &hops); err != nil {
			return
		}
		for len(batons) < inFlight {
			batons = append(batons, newBaton(prepare, running.Done))
		}
		running.Add(inFlight)
		for i, b := range batons[:inFlight] {
			b.hops, b.goal = 0, hops
			Check(b.post[i%2]())
		}
		running.Wait()
		for _, b := range batons[:inFlight] {
			ran += b.hops
		}
		if _, err := fmt.Fprintln(conn, ran); err != nil {
			return
		}
	}
}
