version: 1
name: conformance
output: ./server
listeners:
  - &plain
    name: plain
    address: 127.0.0.1:0
    handlers:
      - codec: http
      - grpc: {services: [./service.Conformance], max_message: "${MAX_MESSAGE}"}
  - <<: *plain
    name: secure
    tls: {}
