version: 1
name: replies
state:
  - {type: Room, scope: loop}
listeners:
  - {name: datagrams, address: "udp://:0", handlers: [type: Relay]}
  - {name: web, address: 0, handlers: [codec: http1, {type: Site, routes: {GET /a: Late, GET /b: Write}}]}
  - name: stream
    address: 0
    handlers:
      - codec: resp
      - type: Proxy
        routes:
          GET: Get
          KEEP: Keep
          SAFE: Safe
          BLOCK: Block
          GO: Go
          WORK: Work
          FORGET: Forget
          HALF: Half
          IGNORE: Ignore
          CASES: Cases
          EVERY: Every
          TWICE: Twice
          CLOSE: Close
          WRITE: Write
          PUSH: Push
          LATE: Late
          PAUSED: Paused
          EARLY: Early
          END: End
          BOTH: Both
          COUNT: Count
          HEDGE: Hedge
          GONE: Gone
clients:
  - {name: redis, pool: {}, handlers: [codec: resp_client]}
  - {name: docs, pool: {}, handlers: [codec: line, codec: json]}
