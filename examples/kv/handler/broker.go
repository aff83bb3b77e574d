package handler

import (
	"bytes"
	"errors"
	"sync"

	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	maxInbox         = 32 << 20 // bytes of messages that wait for a subscriber's loop
	maxSubscriptions = 16 << 20 // bytes of one client's channels
	itemCost         = 128      // what either counts as, beyond its length
)

var errSlowSubscriber = errors.New("the subscriber is not keeping up")

// A Broker carries messages between loops. It has one lock, so that all
// subscribers see one order, and the count that PUBLISH gives is exact.
type Broker struct {
	mu       sync.Mutex
	channels map[string]map[*subscriber]struct{}
}

// NewBroker runs once for the server.
func NewBroker() *Broker { return &Broker{channels: map[string]map[*subscriber]struct{}{}} }

// A message is shared by its subscribers, and never changes.
type message struct{ channel, payload []byte }

// A subscriber is a connection that has subscribed.
type subscriber struct {
	broker *Broker
	ref    loop.Ref[resp.Reply]

	// Only its own loop uses these.
	channels map[string]struct{}
	cost     int

	// The broker's lock guards these.
	inbox  []*message
	queued int
	lost   bool // the inbox overflowed
	woken  bool // a task is on its way
}

// publish returns the number of subscribers.
func (b *Broker) publish(channel, payload []byte) int {
	m := &message{bytes.Clone(channel), bytes.Clone(payload)} // they are borrowed
	b.mu.Lock()
	defer b.mu.Unlock()
	subscribers := b.channels[string(channel)]
	for s := range subscribers {
		s.post(m)
	}
	return len(subscribers)
}

// post uses an inbox and a single task, where a Ref.Send for each message could
// find the loop's queue full. A Ref with nothing pending always takes a task.
func (s *subscriber) post(m *message) {
	if s.queued > maxInbox {
		s.lost = true
		return
	}
	s.inbox = append(s.inbox, m)
	s.queued += len(m.channel) + len(m.payload) + itemCost
	if !s.woken {
		s.woken = true
		_ = s.ref.Do(s.wake) // fails only after a close
	}
}

func (s *subscriber) wake(c conn) {
	s.broker.mu.Lock()
	s.woken = false
	s.broker.mu.Unlock()
	s.deliver(c)
}

// deliver writes out the inbox. A subscriber gets every message or is dropped,
// so that none has a gap that it does not know of.
func (s *subscriber) deliver(c conn) {
	s.broker.mu.Lock()
	inbox, lost := s.inbox, s.lost
	s.inbox, s.queued = nil, 0
	s.broker.mu.Unlock()

	for _, m := range inbox {
		if lost || !c.Writable() {
			c.Report("dropping a subscriber and its messages", errSlowSubscriber)
			c.Abort(errSlowSubscriber)
			return
		}
		if write(c, resp.Push(3), resp.BulkString("message"), resp.Bulk(m.channel), resp.Bulk(m.payload)) != nil {
			return // it has closed
		}
	}
}

// join reports false if the subscriber has no room for another channel.
func (s *subscriber) join(channel string) bool {
	if _, already := s.channels[channel]; already {
		return true
	}
	if len(channel)+itemCost > maxSubscriptions-s.cost {
		return false
	}
	s.channels[channel] = struct{}{}
	s.cost += len(channel) + itemCost

	b := s.broker
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.channels[channel] == nil {
		b.channels[channel] = map[*subscriber]struct{}{}
	}
	b.channels[channel][s] = struct{}{}
	return true
}

func (s *subscriber) leave(channel string) {
	if _, joined := s.channels[channel]; !joined {
		return
	}
	delete(s.channels, channel)
	s.cost -= len(channel) + itemCost

	b := s.broker
	b.mu.Lock()
	defer b.mu.Unlock()
	if delete(b.channels[channel], s); len(b.channels[channel]) == 0 {
		delete(b.channels, channel)
	}
}
