version: 1
name: replies
state:
  - {type: Room, scope: loop}
listeners:
  - address: 0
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
clients:
  - {name: redis, pool: {}, handlers: [codec: resp_client]}
  - {name: docs, pool: {}, handlers: [codec: line, codec: json]}
