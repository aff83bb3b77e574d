package poll

import "time"

// EndTruce lets p yield again, whatever its last yield cost.
func EndTruce(p Poller) {
	if p, ok := p.(*epoll); ok {
		p.share.truce = time.Time{}
	}
}
