version: 1
name: proxy

groups:
  worker: {threads: 1}

listeners:
  - name: stream
    address: :80
    replies: {in_flight: 8, timeout: 5s}
    handlers: &proxy
      - codec: line
      - type: Parse
      - type: Proxy
        route_by: Verb
        routes: {ask: Ask, keep: Keep, kept: Kept, hold: Hold, slow: Slow, do: Do}
  - {name: datagrams, address: "udp://:53", replies: {timeout: 5s}, handlers: *proxy}

clients:
  - name: upstream
    pool: {timeout: 2s}
    handlers: [codec: line]
