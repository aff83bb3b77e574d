version: 1
name: typed
listeners:
  - address: :8080
    handlers:
      - codec: http1
      - type: API
        routes: {POST /a: OnLoop, POST /b: OffLoop, POST /c: Keep}
