version: 1
name: app
state:
  - {type: Unasked, scope: server}
  - {type: Signatures, scope: server}
  - {type: Slips, scope: server}
  - {type: Both, scope: loop}
  - {type: Rooms, scope: server}
  - {type: Excused, scope: server, ready: false, close: false}
listeners:
  - address: :80
    handlers: [type: Handler]
