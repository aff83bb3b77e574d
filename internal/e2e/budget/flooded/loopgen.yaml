version: 1
name: flooded
listeners:
  - name: frames
    address: 127.0.0.1:0
    handlers:
      - codec: length_field
        with: {max_frame: 61MiB}
      - type: Frames
  - name: redis
    address: 127.0.0.1:0
    handlers: &redis
      - codec: resp
      - type: Redis
  - name: eager
    address: 127.0.0.1:0
    child_options: {pause_on_unwritable: false, max_write_buffer: 1GiB}
    handlers: *redis
  - name: web
    address: 127.0.0.1:0
    handlers:
      - codec: http1
      - type: Web
        routes:
          POST /upload: Upload
          GET /typed: Typed
          GET /large: Large
          GET /small: Small
          GET /ws: WebSocket
    upgrades:
      - name: ws
        handlers:
          - codec: websocket
            with: {max_message: 16MiB}
          - type: Mirror
