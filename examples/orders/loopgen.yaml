version: 1
name: orders
output: ./generated

state:
  - type: ./store.DB
    scope: server
    with: {url: "${DATABASE_URL}"}
  - type: ./auth.Keys
    scope: server
    with: {list: "${API_KEYS}"}

listeners:
  - address: ${ADDR:-127.0.0.1:8080}
    handlers:
      - codec: http
        with: {access_log: true}
      - codec: request_id
      - codec: cors
        with: {origins: ["${APP_ORIGIN:-http://localhost:3000}"]}
      - codec: compress
      - type: ./orders.API
        max_body: 64KiB
        routes:
          GET /openapi.json: {type: ./openapi.Document, to: Get}
          POST /quotes: Quote
          /orders:
            use: [./auth.Bearer]
            timeout: ${ORDERS_TIMEOUT:-2s}
            routes:
              POST /: Create
              GET /: List
              GET /{id}: Get
              DELETE /{id}: {to: Delete, use: [./auth.Admin]}

admin: {address: "${ADMIN_ADDR:-127.0.0.1:9100}"}
