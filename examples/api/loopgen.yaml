version: 1
name: api
output: ../../generated/api

state:
  - {type: ./handler.Notes, scope: server}

listeners:
  - address: tcp://127.0.0.1:8080
    handlers:
      - codec: http1
      - type: ./handler.Auth
      - type: ./handler.API
        routes:
          GET /{$}: Page
          GET /plaintext: Plaintext
          GET /json: JSON
          POST /echo: Echo
          GET /download: Download
          GET /ws: WebSocket
          GET /notes: ListNotes
          POST /notes: AddNote
          GET /notes/{id}: GetNote
          DELETE /notes/{id}: DeleteNote
    upgrades:
      - name: ws
        handlers:
          - codec: websocket
            with: {max_message: 16MiB}
          - type: ./handler.Mirror

admin: {} # the endpoints are off until -admin ADDR
