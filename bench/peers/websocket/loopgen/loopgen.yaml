version: 1
name: websocket
listeners:
  - address: tcp://127.0.0.1:7400
    handlers:
      - codec: http1
      - type: Door
        routes:
          GET /ws: Upgrade
    upgrades:
      - name: ws
        handlers:
          # The load cannot answer a ping, but each connection still has its timer.
          - {codec: websocket, with: {ping_interval: 24h}}
          - type: github.com/loopgen/loopgen/examples/api/handler.Mirror
