package dgram

import "golang.org/x/sys/unix"

// How IPv4 control messages carry a datagram's local address.
const (
	receiveDestination, sendSource = unix.IP_RECVDSTADDR, unix.IP_SENDSRCADDR
	sourceOffset, sourceSize       = 0, 4
)
