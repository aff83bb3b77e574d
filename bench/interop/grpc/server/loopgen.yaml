version: 1
name: server
listeners:
  - &plain
    name: plain
    address: 127.0.0.1:0
    handlers:
      - codec: http
      - grpc: {services: [Test, Load], health: true, reflection: true}
  - <<: *plain
    name: secure
    tls: {}
