package memnet

import (
	"syscall"
	"testing"
)

func TestWritevStopsAtTheCapacity(t *testing.T) {
	n := New()
	s, peer := pair(nil, nil)
	fd := n.install(s)
	parts := [][]byte{[]byte("ab"), nil, []byte("c"), make([]byte, Capacity), []byte("d")}
	if sent, errno := n.Writev(fd, parts); sent != Capacity || errno != 0 {
		t.Fatalf("wrote %d: %v", sent, errno)
	}
	if _, errno := n.Writev(fd, parts); errno != syscall.EAGAIN {
		t.Errorf("a full socket gives %v", errno)
	}
	if got := string(peer.stream.Next(4)); got != "abc\x00" {
		t.Errorf("the peer has %q", got)
	}
	peer.reset()
	if _, errno := n.Writev(fd, parts); errno != syscall.ECONNRESET {
		t.Errorf("a reset gives %v", errno)
	}
}
