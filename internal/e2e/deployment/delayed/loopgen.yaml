version: 1
name: delayed

groups:
  worker: {threads: 2}

state:
  - {type: ../handler.Fuse, scope: server}

listeners:
  - name: lines
    address: 127.0.0.1:0
    handlers: [codec: line, type: ../handler.Patient]
  - name: web
    address: 127.0.0.1:0
    handlers:
      - codec: http1
        with: {idle_timeout: 2h}
      - type: ../handler.Site

shutdown: {drain_delay: 1h, timeout: 1m}
admin: {stall_threshold: 0}
