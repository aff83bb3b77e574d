package dgram

import (
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A UDP socket on a wildcard address has all of the machine's addresses, and a
// client takes a reply only from the one that it asked. Control messages carry
// that address in both directions.

// controlSpace has room for the addresses, and for whatever else the owner of an
// inherited socket has asked for. Its type aligns it.
type controlSpace [32]uint64

func (c *controlSpace) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(c)), unsafe.Sizeof(*c))
}

// replyAddr returns the address from which to answer a datagram that came with
// these control messages, or the zero value to let the system choose.
func replyAddr(control []byte) netip.Addr {
	var asked netip.Addr
	for len(control) >= unix.CmsgLen(0) {
		h, data, rest, err := unix.ParseOneSocketControlMessage(control)
		if err != nil {
			break
		}
		control = rest
		switch {
		case h.Level == unix.IPPROTO_IP && h.Type == receiveDestination && len(data) >= net.IPv4len:
			// FreeBSD's message is the address, and an in_pktinfo ends with it. Before
			// it Linux names the address to answer from, even for a broadcast.
			if len(data) == sizeofPktinfo4 && [4]byte(data[4:]) != [4]byte{} {
				return netip.AddrFrom4([4]byte(data[4:]))
			}
			asked = netip.AddrFrom4([4]byte(data[len(data)-net.IPv4len:]))
		case h.Level == unix.IPPROTO_IPV6 && h.Type == unix.IPV6_PKTINFO && len(data) == unix.SizeofInet6Pktinfo:
			info := (*unix.Inet6Pktinfo)(unsafe.Pointer(&data[0]))
			asked = netip.AddrFrom16(info.Addr).Unmap()
			if asked.Is6() && asked.IsLinkLocalUnicast() {
				asked = asked.WithZone(sys.ZoneName(info.Ifindex))
			}
		}
	}
	if asked.IsMulticast() || asked.Is4() && isBroadcast(asked) {
		return netip.Addr{}
	}
	return asked
}

// sizeofPktinfo4 is that of an in_pktinfo: an interface, the address to send
// from, and the address in the header.
const sizeofPktinfo4 = 12

// sendFrom returns the control message that makes from a datagram's source.
func (c *controlSpace) sendFrom(from netip.Addr) []byte {
	h, data := (*unix.Cmsghdr)(unsafe.Pointer(c)), c.bytes()[unix.CmsgLen(0):]
	size := unix.SizeofInet6Pktinfo
	if from.Is4() {
		h.Level, h.Type, size = unix.IPPROTO_IP, sendSource, sourceSize
		*(*[4]byte)(data[sourceOffset:]) = from.As4()
	} else {
		h.Level, h.Type = unix.IPPROTO_IPV6, unix.IPV6_PKTINFO
		*(*unix.Inet6Pktinfo)(unsafe.Pointer(&data[0])) = unix.Inet6Pktinfo{Addr: from.As16(), Ifindex: sys.ZoneIndex(from.Zone())}
	}
	h.SetLen(unix.CmsgLen(size))
	return c.bytes()[:unix.CmsgSpace(size)]
}

// broadcasts remembers the machine's broadcast addresses for a second, since
// asking for them takes far too long to do for each datagram.
var broadcasts struct {
	sync.Mutex
	read  time.Time
	addrs []netip.Addr
}

func isBroadcast(a netip.Addr) bool {
	broadcasts.Lock()
	defer broadcasts.Unlock()
	if time.Since(broadcasts.read) > time.Second {
		own, _ := net.InterfaceAddrs() // none on failure, until the next try
		broadcasts.read, broadcasts.addrs = time.Now(), broadcastsOf(own)
	}
	return slices.Contains(broadcasts.addrs, a)
}

func broadcastsOf(own []net.Addr) []netip.Addr {
	all := []netip.Addr{netip.IPv4Unspecified(), netip.AddrFrom4([4]byte{255, 255, 255, 255})}
	for _, a := range own {
		subnet, ok := a.(*net.IPNet)
		if !ok || subnet.IP.To4() == nil {
			continue
		}
		if ones, bits := subnet.Mask.Size(); bits-ones < 2 { // a /31 or a /32 has none
			continue
		}
		last := [4]byte(subnet.IP.To4())
		for i, mask := range subnet.Mask[len(subnet.Mask)-len(last):] {
			last[i] |= ^mask
		}
		all = append(all, netip.AddrFrom4(last))
	}
	return all
}
