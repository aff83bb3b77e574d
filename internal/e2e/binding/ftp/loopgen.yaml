version: 1
name: ftp

groups:
  worker: {threads: 2}

state:
  - {type: ../handler.Transfers, scope: server}

listeners:
  - name: control
    address: 127.0.0.1:0
    handlers: [codec: line, type: ../handler.Control]
  - name: data
    address: none
    boss: none
    handlers: [type: ../handler.Data]
