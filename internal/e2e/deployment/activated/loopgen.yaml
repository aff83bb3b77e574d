version: 1
name: activated

groups:
  worker: {threads: 2}

listeners:
  - name: orders
    address: 127.0.0.1:0
    options: {reuse_port: true}
    handlers: [codec: line, type: ../handler.Patient]
  - name: control
    address: 127.0.0.1:0
    handlers: [codec: line, type: ../handler.Probe]
  - name: counts
    address: udp://127.0.0.1:0
    handlers: [codec: line, type: ../handler.Probe]
