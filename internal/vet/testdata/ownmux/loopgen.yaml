version: 1
name: ownmux
listeners:
  - address: 0
    handlers:
      - codec: http1
      - type: API
        routes:
          GET /orders/{orderID}: Get
          GET /both/{a}: Both
          /v1/: V1
