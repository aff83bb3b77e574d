version: 1
name: wire
protocols:
  - name: walked # no size says where a message ends
    request: Table
    max_frame: 4MiB
    types:
      Table: [title: Word, rows: {list: Row, count: u32}]
      Row: [cells: {list: Word, until: 0xff}]
      Word: {type: bytes, until: "\r\n"}
  - name: noisy
    request: Frame
    framing: resync
    types:
      Frame:
        - _: {type: u8, const: 0xaa}
        - data: {type: bytes, size: u16}
        - sum: {type: u8, checksum: ./probe.Sum}
  - name: mixed
    request: Record
    max_frame: 64MiB
    types:
      Record:
        - id: u16
        - kind: Kind
        - body: {switch: kind, cases: {Peer: Peer, Readings: Readings, Names: Names}, size: u32}
        - sum: {type: u16, checksum: crc16_xmodem}
      Kind: {type: u8, values: {Peer: 1, Readings: 2, Names: 3}}
      Peer:
        - address: {type: net/netip.Addr, size: u8}
        - named: bool
        - host: {type: Host, if: named}
      Host: [name: {type: text, size: 8, pad: 0}, port: {type: u16, min: 1}]
      Readings: [values: {list: u64, count: u32}]
      Names: [names: {list: {type: bytes, size: i16, absent: -1}, count: u32, max: 1000000}]
  - name: query
    request: Query
    framing: datagram
    types:
      Query: [id: u16, _: {type: u8, count_of: names}, names: {list: {type: text, size: u8}}]
  - name: nested # its sizes are not the message's own
    request: Frame
    framing: {end: 0x7e}
    types:
      Frame: [inner: Inner, serial: u8]
      Inner:
        - _: {type: u8, checksum: xor8, over: data}
        - _: {type: u8, size_of: rest}
        - level: {type: u16, max: 9}
        - data: bytes
  - name: trailed
    request: Frame
    framing: resync
    types:
      Frame:
        - _: {type: u8, const: 0xaa}
        - data: {type: bytes, size: i8, absent: -1}
        - _: {type: u8, const: 0x55}
