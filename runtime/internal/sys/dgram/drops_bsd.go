//go:build darwin || freebsd

package dgram

// Dropped implements Kernel. These systems count only for the whole machine.
// FreeBSD's SO_RERROR says that a socket has overflowed, but not by how much.
func (Host) Dropped(int) (total uint32, known bool) { return 0, false }
