package sys

import (
	"net"
	"net/netip"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// FromSockaddr returns the zero value for an address that is not IP.
func FromSockaddr(sa unix.Sockaddr) netip.AddrPort {
	switch sa := sa.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(sa.Addr), uint16(sa.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(sa.Addr).WithZone(ZoneName(sa.ZoneId)), uint16(sa.Port))
	}
	return netip.AddrPort{}
}

// zones remembers the names of interfaces, since asking for one takes far too
// long to do for each datagram. It has an entry for each that was ever seen.
var zones = struct {
	sync.Mutex
	names   map[uint32]string
	indexes map[string]uint32
}{names: map[uint32]string{}, indexes: map[string]uint32{}}

// ZoneName returns the IPv6 zone of the interface with that index.
func ZoneName(index uint32) string {
	if index == 0 {
		return ""
	}
	zones.Lock()
	defer zones.Unlock()
	name, ok := zones.names[index]
	if !ok {
		name = strconv.FormatUint(uint64(index), 10)
		if link, err := net.InterfaceByIndex(int(index)); err == nil {
			name = link.Name
		}
		zones.names[index], zones.indexes[name] = name, index
	}
	return name
}

// ZoneIndex undoes ZoneName.
func ZoneIndex(name string) uint32 {
	if name == "" {
		return 0
	}
	zones.Lock()
	defer zones.Unlock()
	return zones.indexes[name]
}
