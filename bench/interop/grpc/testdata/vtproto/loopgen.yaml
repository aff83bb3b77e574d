version: 1
name: shelf
output: ./server
listeners:
  - address: 127.0.0.1:0
    handlers:
      - codec: http
      - grpc: {services: [./service.Shelf], reflection: true}
