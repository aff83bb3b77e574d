# Every key that may be a variable is one. The tests of package spec check that.
version: 1
name: every

groups:
  boss: {threads: "${BOSS_THREADS:-1}"}
  worker:
    threads: ${THREADS:-2}
    chooser: power_of_two
    io_ratio: ${IO_RATIO:-50}
    max_pending_tasks: ${MAX_PENDING_TASKS:-1000}
    rejection: {retries: "${RETRIES:-3}", delay: "${RETRY_DELAY:-1ms}"}
    os_thread: {priority: "${PRIORITY:-0}", cpus: [0, "${CPU:-1}"]}

blocking: {workers: "${WORKERS:-8}", queue: "${QUEUE:-8}", net_http: "${NET_HTTP:-8}"}
max_buffered: ${MAX_BUFFERED:-64MiB}

state:
  - type: Settings
    scope: server
    with:
      dsn: ${DSN}
      small: ${SMALL:-1}
      ratio: ${RATIO:-0.5}
      debug: ${DEBUG:-false}
      level: ${LEVEL:-low}
      region: ${REGION:-eu}
      wait: ${WAIT:-1s}
      key: ${KEY:-abc}
      limit: ${LIMIT:-7}
      hosts: [first, "${HOST_2:-second}"]
      weights: {a: "${WEIGHT:-1}"}
      nested: {port: "${NESTED_PORT:-80}"}
      pairs: [{port: "${PAIR_PORT:-81}"}]
      literal: $${NOT_ONE} $1 ${1}

listeners:
  - name: frames
    address: ${FRAMES_ADDR:-127.0.0.1:0}
    options: {backlog: "${BACKLOG:-0}", max_connections: "${MAX_CONNECTIONS:-0}"}
    child_options:
      keep_alive: ${KEEP_ALIVE:-true}
      receive_buffer: ${RECEIVE_BUFFER:-0}
      send_buffer: ${SEND_BUFFER:-0}
      linger: ${LINGER:-1s}
      read_idle: ${READ_IDLE:-0}
      write_idle: ${WRITE_IDLE:-0}
      all_idle: ${ALL_IDLE:-0}
      write_watermarks: ["${LOW:-1KiB}", "${HIGH:-2KiB}"]
      max_read_buffer: ${MAX_READ:-1MiB}
      max_write_buffer: ${MAX_WRITE:-1MiB}
      close_timeout: ${CLOSE_TIMEOUT:-1m}
    proxy_protocol: {trusted: [127.0.0.1, "${PROXIES:-10.0.0.0/8}"], timeout: "${PROXY_TIMEOUT:-5s}"}
    tls:
      cert: ${CERT:-cert.pem}
      key: ${CERT_KEY:-key.pem}
      client_ca: ${CLIENT_CA:-ca.pem}
      handshake_timeout: ${HANDSHAKE_TIMEOUT:-10s}
      max_handshakes: ${MAX_HANDSHAKES:-10}
    replies: {in_flight: "${IN_FLIGHT:-1}", timeout: "${REPLY_TIMEOUT:-0}"}
    handlers:
      - codec: length_field
        with: {offset: "${OFFSET:-0}", size: "${SIZE:-2}", order: "${ORDER:-big_endian}", max_frame: "${MAX_FRAME:-64KiB}"}
      - type: Later
  - name: web
    address: unix://${SOCKET:-/tmp/every.sock}
    options: {mode: "${MODE:-0600}"}
    handlers:
      - codec: http
      - type: Web
        grpc:
          services: [{type: Health, with: {name: "${HEALTH_NAME:-health}"}}]
          max_message: ${MAX_MESSAGE:-1MiB}
        timeout: ${WEB_TIMEOUT:-1m}
        max_body: ${WEB_MAX_BODY:-1MiB}
        routes:
          GET /: Home
          POST /:
            to: Home
            type: Web
            with: {name: "${WEB_NAME:-post}"}
            use: [{type: Gate, with: {name: "${GATE_NAME:-gate}"}}]
            timeout: ${POST_TIMEOUT:-2m}
            max_body: ${POST_MAX_BODY:-2MiB}
  - name: stats
    address: udp://${STATS_ADDR:-127.0.0.1:0}
    handlers: [type: Later]

clients:
  - name: upstream
    options:
      connect_timeout: ${DIAL_TIMEOUT:-1s}
      keep_alive: ${DIAL_KEEP_ALIVE:-true}
      receive_buffer: ${DIAL_RECEIVE_BUFFER:-0}
      send_buffer: ${DIAL_SEND_BUFFER:-0}
      linger: ${DIAL_LINGER:-1s}
      read_idle: ${DIAL_READ_IDLE:-0}
      write_idle: ${DIAL_WRITE_IDLE:-0}
      all_idle: ${DIAL_ALL_IDLE:-0}
      write_watermarks: [1KiB, "${DIAL_HIGH:-2KiB}"]
      max_read_buffer: ${DIAL_MAX_READ:-1MiB}
      max_write_buffer: ${DIAL_MAX_WRITE:-1MiB}
      close_timeout: ${DIAL_CLOSE_TIMEOUT:-1m}
    tls:
      cert: ${DIAL_CERT:-cert.pem}
      key: ${DIAL_KEY:-key.pem}
      ca: ${DIAL_CA:-ca.pem}
      server_name: ${SERVER_NAME:-localhost}
      handshake_timeout: ${DIAL_HANDSHAKE_TIMEOUT:-10s}
      max_handshakes: ${DIAL_MAX_HANDSHAKES:-10}
    pool: {per_loop: "${PER_LOOP:-1}", timeout: "${CALL_TIMEOUT:-5s}", idle_timeout: "${POOL_IDLE:-1m}", max_pending: "${MAX_CALLS:-10}"}
    handlers:
      - codec: line

shutdown: {drain_delay: "${DRAIN_DELAY:-0}", quiet_period: "${QUIET:-0}", timeout: "${STOP_TIMEOUT:-15s}"}
admin: {address: "${ADMIN:-0}", stall_threshold: "${STALL:-1s}"}
