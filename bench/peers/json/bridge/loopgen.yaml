version: 1
name: notes
listeners:
  - address: tcp://127.0.0.1:8080
    handlers:
      - codec: http1
      - type: ../notes.Plain
        routes:
          GET /notes/{id}: Get
          POST /notes: Post
