version: 1
name: app
listeners:
  - address: 0
    handlers:
      - codec: http
      - grpc: {services: [Test], health: true}
