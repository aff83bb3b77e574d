version: 1
name: full
admin: {stall_threshold: 200ms}
shutdown: {timeout: 1m}

groups:
  boss: {threads: 1}
  worker: {threads: 3} # so the chooser is inlined

state:
  - {type: ../handler.Census, scope: server}
  - {type: ../handler.Local, scope: loop}

listeners:
  - name: front
    address: 127.0.0.1:0
    boss: boss
    handlers: [codec: line, type: ../handler.Commands]

clients:
  - name: pooled
    pool: {timeout: 1m}
    handlers: [codec: line]
  - name: dialed
    handlers: [codec: line, type: ../handler.Dialed]
