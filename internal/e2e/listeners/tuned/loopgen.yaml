version: 1
name: tuned

listeners:
  - name: stream
    address: 127.0.0.1:0
    options: {backlog: 7, reuse_address: false}
    acceptor: ../handler.Gate
    child_options: &options
      tcp_nodelay: false
      keep_alive: 42s
      receive_buffer: 24000
      send_buffer: 28000
      linger: 3s
    handlers: &probe
      - codec: line
      - type: ../handler.Probe
  - name: abrupt
    address: 127.0.0.1:0
    child_options: {keep_alive: false, linger: 0}
    handlers: *probe
  - name: packets
    address: udp://127.0.0.1:0
    options: {reuse_address: true}
    child_options: {receive_buffer: 24000, send_buffer: 28000}
    handlers: *probe

clients:
  - name: caller
    options: *options
    handlers:
      - codec: line
      - type: ../handler.Numbers
      - type: ../handler.Caller
