version: 1
name: racing
state:
  - {type: Session, scope: connection}
  - {type: Store, scope: server}
  - {type: Table, scope: server}
listeners:
  - name: racy
    address: 0
    replies: {in_flight: 8}
    handlers:
      - codec: line
      - type: Login
      - type: Racy
        route_by: Op
        routes: {write: Write, read: Read, set: Set}
  - name: safe
    address: udp://:0
    handlers:
      - type: Parse
      - type: Safe
        route_by: Op
        routes: {get: Get, count: Count}
  - name: serial
    address: udp://:0
    replies: {in_flight: 1}
    handlers: [type: Counter]
