version: 1
name: ports

groups:
  worker: {threads: 2}

state:
  - {type: ../handler.Runner, scope: server}

listeners:
  - name: main
    address: 127.0.0.1:0
    options: {max_connections: 2}
    acceptor: ../handler.Gate
    handlers: &probe [codec: line, type: ../handler.Probe]
  - name: plain
    address: none
    options: {mode: 0660}
    handlers: *probe
  - name: spread
    address: none
    options: {reuse_port: true}
    handlers: *probe
  - name: secured
    address: none
    proxy_protocol: {trusted: 127.0.0.1, timeout: 1m}
    tls: {}
    handlers: *probe
  - name: datagram
    address: udp://none
    handlers: *probe
  - name: scattered
    address: udp://none
    options: {reuse_port: true}
    handlers: *probe

admin: {stall_threshold: 0}
shutdown: {timeout: 1m}
