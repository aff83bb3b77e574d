version: 1
name: protocol
protocols:
  - name: plc
    request: Request
    types:
      Request:
        - op: u8
        - _: {type: u8, size_of: rest}
        - body: {switch: op, cases: {1: Write, 2: Label, 3: Batch, 4: Reset}, default: bytes, by_pointer: [Reset]}
      Write: [start: u16, values: {list: u16}]
      Reset: [level: u8]
      Label: [name: {type: string, size: u8}, note: {type: text, size: u8}]
      Batch: [writes: {list: {type: Write, size: u8}}]
listeners:
  - name: keeps
    address: 1
    handlers:
      - codec: plc
      - {type: Keeps, routes: {Write: Write, Label: Label, Batch: Batch, Reset: Reset, Default: Other}}
  - name: copies
    address: 2
    handlers:
      - codec: plc
      - {type: Copies, routes: {Write: Write, Label: Label, Reset: Reset, default: Other}}
  - name: staged
    address: 3
    handlers:
      - codec: plc
      - type: Wrap
      - {type: Staged, routes: {Write: Write, default: Other}}
