version: 1
name: site

blocking: {workers: 1, queue: 1}

listeners:
  - name: web
    address: 127.0.0.1:0
    handlers:
      - codec: http1
      - type: Guard
      - type: Audit
      - type: Routes
        routes:
          GET /hello: Hello
          GET /users/{id}/files/{path...}: File
          /echo: Echo
          /hook: Hook
          /blocking: Blocking
          /blocking/echo: BlockingEcho
          /later: Later
          GET /json: Get
          POST /json: Add
          DELETE /json: Delete

  - name: tight
    address: 127.0.0.1:0
    handlers:
      - codec: http1
        with: {max_header: 256, max_body: 1000, header_timeout: 2s, body_timeout: 3s, idle_timeout: 5s}
      - type: Plain

  # Its stage sees each response, and its last handler each error.
  - name: dressed
    address: 127.0.0.1:0
    handlers:
      - codec: http1
      - type: Stamp
      - type: Caught
        routes:
          GET /hook: Hook
          POST /echo: Echo
          default: Get

  - name: keyed
    address: 127.0.0.1:0
    handlers:
      - codec: http1
      - type: Plain
        route_by: Method
        routes: {PUT: BlockingEcho}

  - name: cramped
    address: 127.0.0.1:0
    child_options: {max_read_buffer: 1KiB}
    handlers: [codec: http1, type: Plain]

  - name: raw
    address: 127.0.0.1:0
    handlers: [type: Raw]
