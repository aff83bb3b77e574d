package broker

import (
	"bytes"
	"strings"

	"github.com/loopgen/loopgen/internal/e2e/mqtt/mqtt"
)

// Subscribers has the topic filters of one loop's clients.
type Subscribers struct{ filters map[conn]map[string]bool }

// NewSubscribers runs once for each loop.
func NewSubscribers() *Subscribers { return &Subscribers{map[conn]map[string]bool{}} }

// add reports whether c has room for the filter.
func (s *Subscribers) add(c conn, filter string) bool {
	if s.filters[c] == nil {
		s.filters[c] = map[string]bool{}
	}
	if len(s.filters[c]) < maxFilters {
		s.filters[c][filter] = true
	}
	return s.filters[c][filter]
}

// deliver sends m once to each client, however many of its filters match.
func (s *Subscribers) deliver(m mqtt.Publish) {
	topic := string(m.Topic)
	for c, filters := range s.filters {
		for filter := range filters {
			if matches(filter, topic) {
				_ = send(c, m.PacketBody()) // its failure is that client's alone
				break
			}
		}
	}
}

func matches(filter, topic string) bool {
	if topic[0] == '$' && filter[0] != '$' {
		return false
	}
	more := true
	for want := range strings.SplitSeq(filter, "/") {
		if want == "#" || !more {
			return want == "#"
		}
		var got string
		got, topic, more = strings.Cut(topic, "/")
		if want != "+" && want != got {
			return false
		}
	}
	return !more
}

func validTopic(topic []byte) bool { return !bytes.ContainsAny(topic, "+#\x00") }

func validFilter(filter []byte) bool {
	levels := bytes.Split(filter, []byte("/"))
	for i, name := range levels {
		wildcard := string(name) == "+" || string(name) == "#" && i == len(levels)-1
		if !wildcard && !validTopic(name) {
			return false
		}
	}
	return true
}
