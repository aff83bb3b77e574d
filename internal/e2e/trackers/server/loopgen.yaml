version: 1
name: server
protocols:
  - name: gt06
    output: ../gt06
    request: Report
    reply: Ack
    framing: resync
    max_frame: 1KiB
    types:
      Report:
        - magic: u16
        - length: {switch: magic, cases: {0x7878: u8, 0x7979: u16}, size_of: protocol..crc}
        - protocol: u8
        - body: {switch: protocol, cases: {0x01: Login, 0x12: Location, 0x13: Heartbeat}, default: bytes}
        - serial: u16
        - crc: {type: u16, checksum: crc16_x25, over: length..serial}
        - stop: {type: bytes, const: "\r\n"}
      Ack:
        - magic: {type: u16, const: 0x7878}
        - length: {type: u8, const: 5}
        - protocol: u8
        - serial: u16
        - crc: {type: u16, checksum: crc16_x25, over: length..serial}
        - stop: {type: bytes, const: "\r\n"}
      Login: [imei: {type: bcd, size: 8}]
      Location:
        - time: Time
        - gps_length: u4
        - satellites: u4
        - latitude: {type: u32, max: 162000000, doc: "Latitude is in 30,000ths of a minute, as is Longitude."}
        - longitude: {type: u32, max: 324000000}
        - speed: u8
        - _: u2
        - differential: flag
        - fixed: flag
        - west: flag
        - north: flag
        - course: {type: u10, max: 360}
        - cell: Cell
      Time: [year: u8, month: u8, day: u8, hour: u8, minute: u8, second: u8]
      Cell: [country: u16, network: u8, area: u16, id: u24]
      Heartbeat:
        - fuel_cut: flag
        - tracking: flag
        - alarm: Alarm
        - charging: flag
        - ignition: flag
        - armed: flag
        - voltage: {type: u8, max: 6}
        - signal: {type: u8, max: 4}
        - last_alarm: u8
        - language: u8
      Alarm: {type: u3, values: {None: 0, Shock: 1, PowerCut: 2, LowBattery: 3, SOS: 4}}

  - name: jt808
    output: ../jt808
    request: Terminal
    reply: Platform
    framing: {start: 0x7e, end: 0x7e, escapes: {0x7e: [0x7d, 2], 0x7d: [0x7d, 1]}}
    types:
      Terminal:
        - id: u16
        - reserved: {type: u2, const: 0}
        - split: flag
        - encryption: {type: u3, const: 0}
        - length: {type: u10, size_of: body..fragment}
        - phone: {type: bcd, size: 6}
        - serial: u16
        - part: {type: Part, if: split}
        - body:
            if: not split
            switch: id
            cases: {0x0002: Heartbeat, 0x0100: Register, 0x0102: Authenticate, 0x0200: Location}
            default: bytes
        - fragment: {type: bytes, if: split, doc: "Fragment is a piece of a body, which cannot be read alone."}
        - checksum: {type: u8, checksum: xor8}
      Platform:
        - id: u16
        - attributes: {type: u6, const: 0}
        - length: {type: u10, size_of: body}
        - phone: {type: bcd, size: 6}
        - serial: u16
        - body: {switch: id, cases: {0x8001: GeneralReply, 0x8100: RegisterReply}, default: bytes}
        - checksum: {type: u8, checksum: xor8}
      Part: [total: {type: u16, min: 1}, number: {type: u16, min: 1}]
      Heartbeat: []
      Register:
        - province: u16
        - city: u16
        - maker: {type: bytes, size: 5}
        - model: {type: bytes, size: 20, pad: 0}
        - device: {type: bytes, size: 7, pad: 0}
        - plate_color: u8
        - plate: {type: bytes, doc: Plate is in GBK.}
      Authenticate: [token: bytes]
      Location:
        - alarms: u32
        - status: u32
        - latitude: {type: u32, max: 90000000, doc: "Latitude is in millionths of a degree, as is Longitude."}
        - longitude: {type: u32, max: 180000000}
        - altitude: u16
        - speed: u16
        - direction: {type: u16, max: 359}
        - time: {type: bcd, size: 6, doc: "Time has the digits YYMMDDhhmmss, in UTC+8."}
        - extras: {list: Extra}
      Extra:
        - id: u8
        - length: {type: u8, size_of: value}
        - value: {switch: id, cases: {0x01: Mileage, 0x02: Fuel, 0x31: Satellites}, default: bytes}
      Mileage: [hectometres: u32]
      Fuel: [decilitres: u16]
      Satellites: [count: u8]
      GeneralReply: [serial: u16, id: u16, result: Result]
      Result: {type: u8, values: {Success: 0, Failure: 1, Malformed: 2, Unsupported: 3}}
      RegisterReply: [serial: u16, refusal: u8, token: {type: bytes, if: refusal == 0}]

listeners:
  - name: gt06
    address: 127.0.0.1:0
    handlers:
      - codec: gt06
      - type: GT06
        routes: {Login: Acknowledge, Heartbeat: Acknowledge, default: Record}
  - name: jt808
    address: 127.0.0.1:0
    handlers:
      - codec: jt808
      - type: JT808
        routes: {Register: Register, Authenticate: Authenticate, Heartbeat: Accept, Location: Accept, default: Other}
