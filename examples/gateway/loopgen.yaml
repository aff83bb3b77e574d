version: 1
name: gateway
output: ../../generated/gateway

blocking: {workers: 64, queue: 1024} # logins being checked, and waiting; more are refused

protocols:
  - name: packet # writes the package ./packet
    request: Request
    reply: Reply
    max_frame: 8KiB
    types:
      Request:
        - _: {type: u16, size_of: rest, min: 1}
        - op: u8
        - body: {switch: op, cases: {1: Login, 3: Ping}, default: bytes}
      Reply:
        - _: {type: u16, size_of: rest, min: 1}
        - op: u8
        - body: {switch: op, cases: {2: Welcome, 4: Pong, 5: Command, 6: Bye}}
      ID: {type: u32, doc: An ID names a device.}
      Login: [id: ID, token: bytes]
      Welcome: {doc: A Welcome answers a good Login., fields: []}
      Ping: [data: bytes]
      Pong: {doc: A Pong answers a Ping with its data., fields: [data: bytes]}
      Command: {doc: A Command is an operator's text., fields: [text: bytes]}
      Bye: {doc: A Bye says why the gateway is closing the connection., fields: [reason: string]}

state:
  - {type: ./handler.Session, scope: connection}
  - {type: ./handler.Registry, scope: server}

listeners:
  - name: devices
    address: tcp://127.0.0.1:9000
    child_options:
      read_idle: 90s # three heartbeats
      max_write_buffer: 1MiB # a device that falls this far behind is dropped
    handlers:
      - codec: packet
      - type: ./handler.Auth
        with: {timeout: 10s}
      - type: ./handler.Device
        routes:
          Login: Login
          Ping: Ping
          default: Unexpected

  - name: operators
    address: tcp://127.0.0.1:9001 # it has no login, so keep it private
    handlers:
      - codec: line
        with: {max_frame: 4KiB}
      - type: ./handler.Operator
