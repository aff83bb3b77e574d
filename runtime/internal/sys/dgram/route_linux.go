package dgram

import "golang.org/x/sys/unix"

// How IPv4 control messages carry a datagram's local address.
const (
	receiveDestination, sendSource = unix.IP_PKTINFO, unix.IP_PKTINFO
	sourceOffset, sourceSize       = 4, sizeofPktinfo4
)
