//go:build darwin || freebsd

package poll

// EndBackOff does nothing: only epoll backs off.
func EndBackOff(Poller) {}
