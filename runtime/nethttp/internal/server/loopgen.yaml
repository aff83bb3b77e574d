version: 1
name: server

groups:
  worker: {threads: 1, max_pending_tasks: 16}

blocking: {net_http: 32}

listeners:
  - name: plain
    address: tcp://127.0.0.1:0
    handlers: &handlers
      - codec: http1
      - type: Stage
      - type: Routes
        routes: &routes
          /: Any
          GET /users/{id}/files/{path...}: Any
          example.com/exact/{$}: Any
          GET /loop: Loop
          default: Any

  - name: secure
    address: tcp://127.0.0.1:0
    tls: {}
    handlers: *handlers

  - name: hasty
    address: tcp://127.0.0.1:0
    child_options: {read_idle: 150ms}
    handlers:
      - codec: http1
        with: {body_timeout: 100ms, idle_timeout: 100ms}
      - type: Stage
      - type: Routes
        routes: *routes
