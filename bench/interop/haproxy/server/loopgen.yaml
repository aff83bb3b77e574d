version: 1
name: server
groups:
  worker: {threads: 2}
listeners:
  - address: 127.0.0.1:0
    proxy_protocol: {trusted: 127.0.0.1}
    handlers:
      - codec: http1
      - type: Witness
shutdown: {drain_delay: 1s}
admin: {}
