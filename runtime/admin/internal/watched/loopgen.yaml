version: 1
name: watched
admin: {pprof: true, stall_threshold: 200ms}
groups:
  worker: {threads: 2, max_pending_tasks: 4}
blocking: {workers: 1, queue: 1, net_http: 1}
listeners:
  - name: lines
    address: 127.0.0.1:0
    acceptor: Gate
    options: {max_connections: 4}
    child_options: {read_idle: 1h, max_write_buffer: 1MiB}
    handlers: [{codec: line, with: {max_frame: 64}}, type: Echo]
    upgrades:
      - {name: upgraded, handlers: [type: Raw]}
  - name: datagrams
    address: udp://127.0.0.1:0
    handlers: [codec: line, type: Raw]
  - name: secure
    address: 127.0.0.1:0
    tls: {}
    handlers: [type: Raw]
  - name: web
    address: 127.0.0.1:0
    handlers:
      - codec: http1
      - type: Site
        routes:
          GET /status/{code}: Status
          GET /stream: Stream
          POST /fail: Fail
          /std: Std
clients:
  - name: upstream
    handlers: [codec: line, type: Upstream]
