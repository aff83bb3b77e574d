package poll

import "time"

// EndBackOff lets p yield again, whatever its last yield cost.
func EndBackOff(p Poller) {
	if p, ok := p.(*epoll); ok {
		p.share.backOffEnd = time.Time{}
	}
}
