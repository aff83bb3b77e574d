version: 1
name: plain
shutdown: {timeout: 1s}

groups:
  worker: {}
  spread: {}

state:
  - {type: ../handler.Count, scope: loop}

listeners:
  - name: front
    address: 127.0.0.1:0
    group: worker
    handlers: [codec: line, type: ../handler.Commands]
  - name: spread
    address: 127.0.0.1:0
    group: spread
    options: {reuse_port: true}
    handlers: [codec: line, type: ../handler.Commands]
