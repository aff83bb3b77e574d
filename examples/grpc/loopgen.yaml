version: 1
name: stock
output: ../../generated/grpc

listeners:
  - address: tcp://127.0.0.1:8080
    handlers:
      - codec: http
      - grpc: {health: true, reflection: true} # open to all
        routes:
          /: # these need a token
            use: [./auth.Bearer]
            grpc: {services: [./stock.Service], max_message: 64KiB}
            type: ./stock.API
            routes:
              GET /stock/{sku}: Get

admin: {} # the endpoints are off until -admin ADDR
