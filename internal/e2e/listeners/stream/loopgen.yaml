version: 1
name: stream

groups:
  boss: {threads: 0}
  worker: {threads: 2}

listeners:
  - name: gated
    address: 127.0.0.1:0
    options: {max_connections: 3}
    acceptor: ../handler.Gate
    handlers:
      - codec: line
      - type: ../handler.Probe
  - name: plain
    address: 127.0.0.1:0
    handlers:
      - codec: line
      - type: ../handler.Probe
