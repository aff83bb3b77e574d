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
          /files/private:
            use: [Bearer]
            routes:
              GET /{path...}: File
          /files/slow: {timeout: 1s, routes: {GET /a: Ping}}
          /:
            use: [Bearer]
            routes:
              /inherits: {routes: {GET /a: Ping}}
          /twice: {routes: {GET /public: Ping}}
          /twice/: {use: [Bearer], routes: {GET /private: Ping}}
  - name: defaults
    address: 127.0.0.1:0
    handlers:
      - codec: http1
      - type: Root
        routes:
          /same: {use: [Bearer], routes: {GET /a: Ping}}
          /wrapped: {type: Orders, middleware: [Keyed], routes: {"GET /{id}": Get}}
          /files/private: {use: [Bearer], routes: {GET /a: Ping}}
          mirror.example.com/{path...}: File
          default: {to: Ping, use: [Bearer]}
  - name: bare
    address: 127.0.0.1:0
    handlers:
      - codec: http1
      - use: [Bearer]
        routes:
          /a: {type: Orders, with: {name: a}, routes: {"GET /{id}": Get}}
          /b: {type: Orders, with: {name: b}, routes: {"GET /{id}": Get}}
