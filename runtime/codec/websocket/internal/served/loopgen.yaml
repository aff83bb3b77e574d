version: 1
name: served

groups:
  worker: {threads: 1}

listeners:
  - name: plain
    address: 127.0.0.1:0
    handlers: &http
      - codec: http1
      - type: Door
    upgrades:
      - {name: script, handlers: [codec: websocket, type: Script]}

  - name: tuned
    address: 127.0.0.1:0
    child_options: {pause_on_unwritable: false}
    handlers: *http
    upgrades:
      - name: script
        handlers:
          - codec: websocket
            with: {max_message: 1000, ping_interval: 10s, pong_timeout: 25s, close_timeout: 2s}
          - type: Script

  - name: cramped
    address: 127.0.0.1:0
    child_options: {max_read_buffer: 128KiB}
    handlers: *http
    upgrades:
      - name: script
        handlers:
          - {codec: websocket, with: {ping_interval: 0}}
          - type: Script

  - name: exact
    address: 127.0.0.1:0
    child_options: {max_read_buffer: 128KiB}
    handlers: *http
    upgrades:
      - name: script
        handlers:
          - {codec: websocket, with: {max_message: 128KiB, pong_timeout: 5s}}
          - type: Script

  - name: stages
    address: 127.0.0.1:0
    handlers:
      - codec: http1
      - type: Stages
        routes:
          GET /json: JSON
          GET /bytes: Bytes
    upgrades:
      - {name: json, handlers: [codec: websocket, codec: websocket_text, codec: json, type: Adder]}
      - {name: bytes, handlers: [codec: websocket, codec: websocket_binary, type: Doubler]}

  - name: hasty
    address: 127.0.0.1:0
    child_options: {send_buffer: 1MiB}
    handlers: *http
    upgrades:
      - name: script
        handlers:
          - {codec: websocket, with: {ping_interval: 100ms, pong_timeout: 900ms}}
          - type: Script
