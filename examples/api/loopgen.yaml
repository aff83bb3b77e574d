version: 1
name: api
output: ../../generated/api

state:
  - {type: ./notes.Store, scope: server}

listeners:
  - address: tcp://127.0.0.1:8080
    handlers:
      - codec: http
      - type: ./handler.API
        routes:
          GET /{$}: Page
          GET /plaintext: Plaintext
          GET /json: JSON
          POST /echo: Echo
          GET /download: Download
          GET /ws: WebSocket
          /notes:
            type: ./notes.API
            use: [request_id, ./notes.Auth]
            timeout: 5s
            routes:
              GET /: List
              POST /: {to: Add, max_body: 64KiB}
              GET /{id}: Get
              DELETE /{id}: Delete
    upgrades:
      - name: ws
        handlers:
          - codec: websocket
            with: {max_message: 16MiB}
          - type: ./handler.Mirror

admin: {} # the endpoints are off until -admin ADDR
