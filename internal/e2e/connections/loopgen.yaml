version: 1
name: connections
groups:
  worker: {max_pending_tasks: 64}
blocking: {workers: 4, queue: 4}
state:
  - {type: Session, scope: connection}
  - {type: Tally, scope: loop}
  - {type: Hub, scope: server}
listeners:
  - &plain
    name: plain # every default
    address: 127.0.0.1:0
    handlers:
      - type: Lines
        with: {max_frame: 4MiB}
      - type: Plain
  - name: full
    address: 127.0.0.1:0
    child_options: {send_buffer: 64KiB, max_read_buffer: 128KiB}
    handlers: &full
      - type: Codec
      - type: First
      - type: Second
      - type: Last
  - name: raw
    address: 127.0.0.1:0
    handlers:
      - type: Plain
  - name: served
    address: 127.0.0.1:0
    handlers:
      - codec: line
      - type: Served
  - name: stateful
    address: 127.0.0.1:0
    handlers:
      - codec: line
      - type: Counter
      - type: Reporter
  - <<: *plain
    name: narrow # fills soon
    child_options: {send_buffer: 64KiB, write_watermarks: [1KiB, 4KiB]}
  - <<: *plain
    name: hasty
    child_options: {send_buffer: 16KiB, close_timeout: 400ms}
  - <<: *plain
    name: capped
    child_options: {send_buffer: 64KiB, pause_on_unwritable: false, max_write_buffer: 512KiB}
  - <<: *plain
    name: lingering
    child_options: {send_buffer: 128KiB, linger: 60s}
  - <<: *plain
    name: timed
    child_options: {read_idle: 1h, write_idle: 1h, all_idle: 1h}
  - <<: *plain
    name: impatient
    child_options: {send_buffer: 16KiB, read_idle: 300ms}
  - name: idle
    address: 127.0.0.1:0
    child_options: {read_idle: 200ms, write_idle: 250ms, all_idle: 300ms}
    handlers: *full
  - &switching
    name: switching
    address: 127.0.0.1:0
    child_options: {send_buffer: 64KiB, write_watermarks: [1KiB, 4KiB]}
    handlers:
      - type: Lines
        with: {max_frame: 4MiB}
      - type: Witness
      - type: Plain
    upgrades:
      - name: raw
        handlers: [type: Witness, type: Plain]
      - name: full
        handlers: *full
  - <<: *switching
    name: secure
    tls: {}
