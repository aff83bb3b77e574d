version: 1
name: replies
max_buffered: ${REPLIES_MAX_BUFFERED:-64MiB}
blocking: {workers: 4, queue: "${REPLIES_QUEUE:-8}"}
listeners:
  - name: ordered
    address: 127.0.0.1:0
    replies: {in_flight: 4, timeout: 2s, on_eof: cancel}
    child_options: {max_write_buffer: 256KiB, close_timeout: 1s}
    handlers:
      - &line {codec: line, with: {max_frame: 1MiB}}
      - type: Parser
      - &handler
        type: Handler
        route_by: Verb
        routes:
          now: Now
          later: Later
          large: Large
          bad: Bad
          twice: Twice
          panic: Panic
          timer: Timer
          block: Block
          quick: Quick
          plain: Plain
          await: Await
          push: Push
          release: Release
          quit: Quit
          hook: Hook
  - name: wide
    address: 127.0.0.1:0
    replies: {in_flight: 65536, timeout: 2s}
    handlers: [*line, type: Parser, *handler]
  - name: roomy
    address: 127.0.0.1:0
    replies: {in_flight: 16}
    handlers: [{codec: line, with: {max_frame: 16MiB}}, type: Parser, *handler]
  - name: single
    address: 127.0.0.1:0
    handlers: [*line, type: Parser, *handler]
  - name: unordered
    address: 127.0.0.1:0
    replies: {in_flight: 4, order: any, timeout: 2s, on_eof: cancel}
    handlers: [*line, type: Parser, *handler]
  - name: numbered
    address: 127.0.0.1:0
    replies: {in_flight: 4, timeout: 2s}
    handlers: [*line, type: Numberer, type: Parser, *handler]
  - name: datagram
    address: udp://127.0.0.1:0
    replies: {in_flight: 4, timeout: 2s}
    handlers: [*line, type: Parser, *handler]
  - name: forwarder
    address: udp://127.0.0.1:0
    handlers:
      - *line
      - type: Parser
      - {type: Handler, route_by: Verb, routes: {now: Now, block: Block, hook: Hook}}
  - name: switching
    address: 127.0.0.1:0
    replies: {in_flight: 4, timeout: 2s}
    handlers:
      - *line
      - type: Parser
      - {type: Lobby, route_by: Verb, routes: {later: Later, enter: Enter, block: Block}}
    upgrades:
      - name: room
        handlers: [codec: line, type: Room]
  - name: web
    address: 127.0.0.1:0
    replies: {timeout: 2s}
    handlers:
      - codec: http1
      - type: Web
        routes:
          GET /later/{name}: Later
          GET /keep/{name}: Keep
          GET /block/{name}: Block
          GET /now: Now
  - name: secure
    address: 127.0.0.1:0
    tls: {}
    replies: {in_flight: 4, on_eof: cancel}
    handlers: [*line, type: Parser, *handler]
admin: {}
