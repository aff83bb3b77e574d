version: 1
name: tls
listeners:
  - address: tcp://127.0.0.1:7400
    tls: {}
    handlers:
      - codec: line
      - type: github.com/loopgen/loopgen/examples/echo/handler.Echo
