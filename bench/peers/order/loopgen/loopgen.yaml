version: 1
name: orders
listeners:
  - address: tcp://127.0.0.1:8080
    handlers:
      - codec: http1
      - type: ../orders.API
        routes:
          POST /orders: OnLoop
