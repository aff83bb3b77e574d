version: 1
name: redis
max_buffered: 8MiB
listeners:
  - address: 127.0.0.1:0
    replies: {in_flight: 16, order: request}
    handlers:
      - codec: resp
      - type: Front
        routes: {HELLO: Hello, LATEHELLO: LateHello, NULL: Missing, BADHELLO: BadHello, BYTES: Bytes, DIAL: Dial, default: Forward}
clients:
  - name: pooled
    pool: {timeout: 1m}
    handlers: [codec: resp_client]
  - name: plain
    handlers: [codec: resp_client, type: Relay]
