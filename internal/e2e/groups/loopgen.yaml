version: 1
name: groups

listeners:
  - name: shop
    address: 127.0.0.1:0
    handlers:
      - codec: http1
        with: {max_body: 1KiB}
      - type: Trunk
      - type: Root
        routes:
          GET /ping: Ping
          /files/{path...}: File
          /orders:
            type: Orders
            with: {name: orders}
            use: [Bearer, {type: Stamp, with: {name: orders}}]
            timeout: 2s
            routes:
              POST /: {to: Create, max_body: 8}
              PUT /: {to: Create, max_body: "${LARGE:-100KiB}"}
              GET /{id}: Get
              DELETE /{id}: {to: Delete, use: [Admin, {type: Stamp, with: {name: delete}}]}
              GET /conn: Hold
              GET /reply: Owe
              GET /blocks: Block
              GET /stream: Stream
              GET /patient: {to: Block, timeout: "${PATIENT:-10s}"}
              GET /quick: {to: Block, timeout: 1s}
              GET /endless: {to: Hold, timeout: 0}
              GET /fail: Fail
              GET /plain: {to: Ping, type: Root}
          /t/{tenant}:
            use: [Tenant]
            routes:
              GET /home: Ping
              default: Missing
          admin.example.com/:
            use: [Bearer]
            routes:
              GET /secret: Ping
  - name: bare
    address: 127.0.0.1:0
    handlers:
      - codec: http1
      - use: [Bearer]
        routes:
          /a: {type: Orders, with: {name: a}, routes: {"GET /{id}": Get}}
          /b: {type: Orders, with: {name: b}, routes: {"GET /{id}": Get}}
