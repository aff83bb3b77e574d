version: 1
name: badinput
output: .
admin: {}

listeners:
  - name: answering
    address: 127.0.0.1:0
    replies: {in_flight: 8}
    handlers: [type: Codec, type: Lenient, type: Answerer]
  - name: plain
    address: 127.0.0.1:0
    handlers: [type: Codec, type: Echo]
  - name: datagrams
    address: udp://127.0.0.1:0
    handlers: [type: Codec, type: Answerer]

clients:
  - name: ordered
    pool: {timeout: 2s}
    handlers: [type: Codec, type: Lenient]
  - name: tagged
    pool: {timeout: 2s, match: ID}
    handlers: [type: Codec]
