//go:build darwin || freebsd

package poll

// EndTruce does nothing: only epoll has a truce.
func EndTruce(Poller) {}
