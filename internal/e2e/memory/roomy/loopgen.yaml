version: 1
name: roomy

listeners:
  - name: web
    address: tcp://127.0.0.1:0
    handlers: &http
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
    upgrades: &upgrades
      - {name: ws, handlers: [codec: websocket, type: ../handler.Socket]}

  - name: redis
    address: tcp://127.0.0.1:0
    handlers: &resp
      - codec: resp
      - type: ../handler.Redis

  - {name: secure_web, address: "tcp://127.0.0.1:0", tls: {}, handlers: *http, upgrades: *upgrades}
  - {name: secure_redis, address: "tcp://127.0.0.1:0", tls: {}, handlers: *resp}

  - name: logged
    address: tcp://127.0.0.1:0
    handlers:
      - {codec: http1, with: {access_log: true}}
      - {type: ../handler.Web, routes: *routes}
    upgrades: *upgrades

  - name: staged
    address: tcp://127.0.0.1:0
    handlers:
      - codec: http1
      - type: ../handler.Upper
      - {type: ../handler.Web, routes: *routes}
    upgrades: *upgrades
