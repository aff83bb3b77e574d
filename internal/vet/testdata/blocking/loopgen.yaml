version: 1
name: blocking
groups: {worker: {chooser: Chooser, rejection: Policy}}
state:
  - {type: Session, scope: connection}
  - {type: Cache, scope: loop}
  - {type: Poller, scope: server}
listeners:
  - name: lines
    address: 0
    acceptor: Gate
    handlers:
      - type: Codec
      - type: Stage
      - type: Routes
        route_by: Op
        routes: {1: Calls, 2: Helpers, 3: Tasks, 4: Elsewhere, 5: Silenced, 6: Blocking}
  - {name: serve, address: 0, handlers: [codec: line, type: Serves]}
  - {name: udp, address: "udp://:0", handlers: [type: Datagrams]}
  - name: web
    address: 0
    handlers:
      - codec: http1
      - {type: Web, routes: {/loop: OnLoop, /typed: Typed, /std: Standard}}
