version: 1
name: datagram

groups:
  worker: {threads: 3}

listeners:
  - name: lines
    address: udp://127.0.0.1:0
    handlers: &probe
      - codec: line
        with: {max_frame: 100}
      - type: ../handler.Probe
  - name: spread
    address: udp://127.0.0.1:0
    options: {reuse_port: true}
    handlers: *probe
  - name: raw
    address: udp://127.0.0.1:0
    handlers:
      - type: ../handler.Mirror
  - name: slow
    address: udp://127.0.0.1:0
    handlers:
      - codec: line
      - type: ../handler.Slow
