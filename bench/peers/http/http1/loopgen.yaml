version: 1
name: plaintext
listeners:
  - address: tcp://127.0.0.1:8080
    handlers:
      - codec: http1
      - type: ../hello.Routes
        routes:
          GET /plaintext: Plaintext
admin: {pprof: true} # off until -admin ADDR
