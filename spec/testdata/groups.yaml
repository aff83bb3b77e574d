# Every key of a group and of a route.
version: 1
name: shop
listeners:
  - address: 8080
    handlers:
      - codec: http1
      - type: ./handler.API
        use: [{codec: json}, {type: ./auth.Limit, with: {rate: 5}}]
        middleware: ./audit.Log
        timeout: 5s
        max_body: 1MiB
        routes:
          GET /ping: Ping
          /orders/:
            type: ./orders.API
            use: [./auth.Bearer]
            timeout: 2s
            routes:
              POST /: {to: Create, max_body: 64KiB}
              ["GET /{id}", "HEAD /{id}/"]: Get
              DELETE /{id}: {to: Delete, use: ./auth.Admin, middleware: [{type: ./audit.Trail, with: {verb: delete}}], timeout: 0}
              /{id}/items:
                type: ./orders.Items
                with: {page: 20}
                routes: {GET /: List, default: Missing}
              /:
                routes:
                  /health: {to: Ping, type: ./handler.API}
          admin.example.com/:
            type: ./orders.API
            routes: {GET /: Index}
