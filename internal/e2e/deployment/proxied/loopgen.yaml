version: 1
name: proxied

groups:
  worker: {threads: 4, chooser: source_hash}

listeners:
  - name: plain
    address: 127.0.0.1:0
    proxy_protocol: {trusted: [127.0.0.0/31, unix], timeout: 1m}
    acceptor: ../handler.Gate
    handlers: [codec: line, type: ../handler.Greeter]
    upgrades:
      - name: probe
        handlers: [codec: line, type: ../handler.Probe]
  - name: secured
    address: 127.0.0.1:0
    boss: none
    options: {max_connections: 8}
    proxy_protocol: {trusted: 127.0.0.1, timeout: 1m}
    tls: {}
    handlers: [codec: line, type: ../handler.Probe]

admin: {stall_threshold: 0}
