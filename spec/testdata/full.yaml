# Every key, each with a value that is not its default.
version: 1
name: gateway
output: ./generated

groups:
  boss: {threads: 2, chooser: ./handler.Picker, rejection: ./handler.Shed}
  io:
    threads: 2*cpu
    chooser: round_robin
    io_ratio: 70
    select: spin
    max_pending_tasks: 1000
    rejection: {retries: 3, delay: 2ms}
    os_thread: {lock: true, priority: -5, cpus: [2, 3]}
  door: {threads: 3, rejection: back_off}

max_buffered: 1536MiB
blocking: {workers: 8, queue: 16, net_http: 32}

state:
  - type: ./handler.Registry
    scope: loop
    with: {shards: 4}
    ready: false
    close: true

listeners:
  - name: devices
    address: tcp4://127.0.0.1:9000
    group: io
    boss: door
    options: {backlog: 4096, reuse_address: false, max_connections: 100000}
    child_options:
      tcp_nodelay: false
      keep_alive: 30s
      receive_buffer: 64KiB
      send_buffer: 128KiB
      linger: 2s
      read_idle: 90s
      write_idle: 1m
      all_idle: 2m
      write_watermarks: [1KiB, 2KiB]
      pause_on_unwritable: false
      max_read_buffer: 1MiB
      max_write_buffer: 2MiB
      close_timeout: 1s
    proxy_protocol: {trusted: [10.0.0.0/8, 192.0.2.7, "fd00::/8", "::ffff:172.16.0.0/108", unix], timeout: 4s}
    tls:
      cert: certs/server.pem
      key: certs/server.key
      client_ca: /etc/fleet/ca.pem
      client_auth: optional
      alpn: [fleet/2, fleet/1]
      min_version: "1.3"
      handshake_timeout: 3s
      max_handshakes: 100
    acceptor: ./handler.Gate
    replies: {in_flight: 128, order: any, timeout: 6s, on_eof: cancel}
    handlers:
      - codec: length_field
        with: {size: 2, max_frame: 64KiB}
      - type: example.com/fleet.Device
        route_by: Op
        routes:
          OpPing: Ping
          default: Unknown
    upgrades:
      - name: firmware
        tls: false
        replies: {in_flight: 2, on_eof: finish}
        handlers:
          - type: Flash
  - name: metrics
    address: udp://:8125
    group: io
    options: {reuse_port: true}
    handlers:
      - type: Count
  - name: control
    address: unix:///run/gateway.sock
    group: io
    boss: none
    options: {mode: 0660}
    handlers:
      - type: Count

clients:
  - name: upstream
    options: {connect_timeout: 3s, pause_on_unwritable: true}
    tls:
      cert: client.pem
      key: client.pem
      ca: ca.pem
      server_name: upstream.example.com
      alpn: pipe
      min_version: TLSv1.3
      handshake_timeout: 2s
      max_handshakes: 10
    replies: {timeout: 8s}
    handlers:
      - type: ./handler.Pipe
    upgrades:
      - name: bulk
        tls: false
        handlers:
          - type: Flash
  - name: store
    pool: {per_loop: 4, match: Seq, timeout: 9s, idle_timeout: 5m, max_pending: 500}
    handlers:
      - codec: varint

shutdown: {drain_delay: 7s, quiet_period: 1s, timeout: 20s}
admin: {address: 9100, pprof: true, stall_threshold: 250ms}
