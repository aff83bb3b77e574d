//go:build !linux && !darwin && !freebsd

package poll

// The compiler's complaint about this name is the message.
var _ = loopgen_servers_build_only_for_linux_darwin_and_freebsd__set_GOOS_or_use_WSL
