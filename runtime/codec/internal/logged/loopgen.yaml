version: 1
name: logged

listeners:
  - name: lines
    address: 127.0.0.1:0
    handlers: [codec: line, {codec: log, with: {max_text: 8}}, type: Echo]
  - name: commands
    address: 127.0.0.1:0
    handlers: [codec: resp, {codec: log, with: {debug: true}}, type: Agree]
  - name: web
    address: 127.0.0.1:0
    handlers:
      - {codec: http1, with: {access_log: true}}
      - {codec: log, with: {debug: true}}
      - type: Web
        routes:
          GET /hello/{name}: Hello
          GET /slow: Slow
