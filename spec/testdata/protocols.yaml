version: 1
name: tracker
protocols:
  - name: track
    output: wire/track
    request: Report
    reply: Ack
    phases:
      login: {request: Hello, reply: Ack}
      bare: {request: Ack}
    order: little_endian
    framing: {start: 0x7e, end: 0x7f, escapes: {0x7e: [0x7d, 2]}}
    max_frame: 4KiB
    types:
      Report:
        - _: {type: u16, const: 0xcafe}
        - size: {type: u16, size_of: rest, adjust: -2, min: 2, max: 900}
        - _: {type: u8, count_of: flags}
        - flags: {list: flag, order: big_endian}
        - kind: Kind
        - body: {switch: kind, cases: {[1, 2]: Hello, 4..9: Ack}, default: bytes, by_pointer: [Hello]}
        - peer: {type: net/netip.Addr, size: 4, if: kind > 1, doc: Who sent it.}
        - _: {type: u16, checksum: crc16_x25, over: size..peer}
        - _: {type: u8, checksum: ./sums.Own}
      Hello:
        - name: {type: text, size: 8, pad: 0}
        - tags: {list: {type: text, until: 0}, count: i8, absent: -1}
      Kind: {type: u8, values: {Low: 1}, strict: true}
      Ack: {doc: An Ack has nothing., fields: []}
  - {name: ping, request: Ping, types: {Ping: []}}
