version: 1
name: nethttp
listeners:
  - address: 0
    handlers:
      - codec: http1
      - type: API
        routes:
          GET /orders/{orderID}: Get
          DELETE /orders/{orderID}: Delete
          /legacy/: Legacy
