# Every key of grpc, in each of its forms.
version: 1
name: shop
listeners:
  - address: 8080
    name: public
    handlers:
      - codec: http
      - grpc: [./rpc.Orders, {type: ./rpc.Stock, with: {limit: 5}, ready: false, close: true}]
        timeout: 5s
        routes:
          api.example.com/shop.v1.Admin/: {use: ./auth.Root, grpc: ./rpc.Admin}
  - address: 8081
    name: inner
    handlers:
      - codec: http
      - grpc:
          services: {type: ./rpc.Carts, with: {limit: 5}, ready: true, close: false}
          health: true
          reflection: false
          max_message: 1MiB
