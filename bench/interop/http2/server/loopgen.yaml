version: 1
name: server
listeners:
  - &plain
    name: plain
    address: 127.0.0.1:0
    handlers:
      - codec: http
        with: {max_body: 32MiB, max_header: 32KiB}
      - type: Site
        routes:
          /{$}: Page
          GET /version: Version
          POST /echo: Echo
          POST /small: {to: Echo, max_body: 1KiB}
          POST /guarded: {to: Echo, use: [Guard]}
          POST /sum: Sum
          GET /lines: {to: Lines, use: [compress]}
          GET /gather: Gather
          GET /events: Events
          GET /cookies: Cookies
          GET /ws: WebSocket
    upgrades:
      - name: ws
        handlers:
          - codec: websocket
          - type: Mirror
  - <<: *plain
    name: secure
    tls: {}
