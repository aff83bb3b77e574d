//go:build linux

// Command redcon is SET and GET on tidwall/redcon, with a goroutine for each
// connection. Like examples/kv, it overwrites a value in place.
package main

import (
	"flag"
	"log"
	"strings"
	"sync"

	"github.com/tidwall/redcon"
)

type store struct {
	mu     sync.Mutex
	values map[string]*[]byte
}

func (s *store) serve(c redcon.Conn, cmd redcon.Command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch args := cmd.Args; {
	case len(args) == 3 && strings.EqualFold(string(args[0]), "SET"):
		value := s.values[string(args[1])]
		if value == nil {
			value = new([]byte)
			s.values[string(args[1])] = value
		}
		*value = append((*value)[:0], args[2]...)
		c.WriteString("OK")
	case len(args) == 2 && strings.EqualFold(string(args[0]), "GET"):
		if value := s.values[string(args[1])]; value != nil {
			c.WriteBulk(*value)
		} else {
			c.WriteNull()
		}
	default:
		c.WriteError("ERR only SET key value and GET key")
	}
}

func main() {
	addr := flag.String("listen", "127.0.0.1:6380", "address to listen on")
	flag.Parse()
	s := &store{values: map[string]*[]byte{}}
	log.Fatal(redcon.ListenAndServe(*addr, s.serve, nil, nil))
}
