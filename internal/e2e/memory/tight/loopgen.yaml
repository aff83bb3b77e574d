version: 1
name: tight
max_buffered: 8MiB
admin: {}

groups:
  worker: {threads: 2}

listeners:
  - name: web
    address: tcp://127.0.0.1:0
    handlers:
      - codec: http1
      - type: ../handler.Web
        routes: &routes
          GET /ping: Ping
          GET /bytes/{size}: Bytes
          GET /text/{size}: Text
          POST /length: Length
          POST /json: JSON
          POST /slow: Slow
          GET /ws: Upgrade
          /std/: Std
    upgrades:
      - {name: ws, handlers: [codec: websocket, type: ../handler.Socket]}

  - name: redis
    address: tcp://127.0.0.1:0
    handlers:
      - codec: resp
      - type: ../handler.Redis

  - name: hasty
    address: tcp://127.0.0.1:0
    handlers:
      - {codec: http1, with: {body_timeout: 100ms}}
      - {type: ../handler.Web, routes: *routes}
    upgrades:
      - name: ws
        handlers:
          - {codec: websocket, with: {ping_interval: 50ms, pong_timeout: 50ms}}
          - type: ../handler.Socket
