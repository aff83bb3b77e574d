version: 1
name: json
output: .
groups:
  worker: {threads: 1}
listeners:
  - name: zoo
    address: 127.0.0.1:0
    handlers: [codec: line, codec: json, type: Keeper]
  - name: strict
    address: 127.0.0.1:0
    handlers:
      - codec: line
      - {codec: json_decoder, with: {disallow_unknown_fields: true}}
      - codec: json_encoder
      - type: Pricer
  - name: embedded
    address: 127.0.0.1:0
    handlers: [codec: line, type: Embedded, type: Divider]
  - name: overridden
    address: 127.0.0.1:0
    handlers: [codec: line, type: Overridden, type: Divider]
