//go:build linux

package duel

import (
	"bufio"
	"fmt"
	"net"
	"time"
)

// Relay has a server pass InFlight batons between two of its loops, each for
// Hops tasks. The request is those two numbers, and the reply is how many tasks
// ran. The load sleeps in between, which leaves its core to the server.
type Relay struct{ InFlight, Hops int }

// Open implements Workload.
func (r Relay) Open(port int) (Load, error) {
	conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: loopback[:], Port: port})
	if err != nil {
		return nil, err
	}
	return &relayLoad{r, conn, bufio.NewReader(conn)}, nil
}

type relayLoad struct {
	Relay
	conn    net.Conn
	replies *bufio.Reader
}

func (l *relayLoad) Run(d time.Duration) (Sample, error) {
	begin, tasks := time.Now(), l.InFlight*l.Hops
	if err := l.conn.SetDeadline(begin.Add(d + patience)); err != nil {
		return Sample{}, err
	}
	var latencies []time.Duration
	for sent := begin; sent.Sub(begin) < d; sent = time.Now() {
		if _, err := fmt.Fprintln(l.conn, l.InFlight, l.Hops); err != nil {
			return Sample{}, err
		}
		reply, err := l.replies.ReadString('\n')
		if err != nil {
			return Sample{}, err
		}
		if reply != fmt.Sprintln(tasks) {
			return Sample{}, wrongReply([]byte(reply))
		}
		latencies = append(latencies, time.Since(sent))
	}
	return newSample(latencies, tasks, time.Since(begin)), nil
}

func (l *relayLoad) Close() { _ = l.conn.Close() }
