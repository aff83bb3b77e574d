version: 1
name: defaults
admin: {}
blocking: {workers: 2, queue: 2}
shutdown: {timeout: 4s}
state:
  - {type: Link, scope: loop}
listeners:
  - name: lines
    address: 127.0.0.1:0
    handlers: &lines [codec: line, type: Stage, type: Last]
  - name: watched
    address: 127.0.0.1:0
    child_options: {read_idle: 3s}
    handlers: *lines
  - name: store
    address: 127.0.0.1:0
    handlers: [codec: line, type: Store]
  - name: secure
    address: 127.0.0.1:0
    tls: {}
    handlers: [codec: line, type: Store]
  - name: inbox
    address: udp://127.0.0.1:0
    replies: {in_flight: 1}
    handlers: [codec: line, type: Store]
  - name: datagrams
    address: udp://127.0.0.1:0
    handlers: [codec: line, type: Leaver]
  - name: web
    address: 127.0.0.1:0
    handlers: [codec: http1, type: Site]
clients:
  - name: upstream
    handlers: [codec: line, type: Upstream]
