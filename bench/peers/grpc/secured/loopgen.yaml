version: 1
name: grpc
listeners:
  - address: tcp://127.0.0.1:8080
    tls: {}
    handlers:
      - codec: http
      - grpc: [../service.Benchmark, ../service.Slow]
admin: {pprof: true} # off until -admin ADDR
