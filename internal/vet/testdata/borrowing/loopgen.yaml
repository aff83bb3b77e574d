version: 1
name: borrowing
listeners:
  - {name: stores, address: 0, handlers: [codec: line, type: Stores]}
  - {name: escapes, address: 0, handlers: [codec: line, type: Escapes]}
  - {name: copies, address: 0, handlers: [codec: line, type: Copies]}
  - {name: awaits, address: 0, handlers: [codec: line, type: Awaits]}
  - {name: scratch, address: 0, handlers: [codec: line, type: Scratch]}
  - {name: serves, address: 0, handlers: [type: Serves]}
  - {name: staged, address: 0, handlers: [codec: line, type: Splitter, type: Staged]}
  - {name: reused, address: 0, handlers: [type: Reuser, type: Reused]}
  - {name: branches, address: 0, handlers: [codec: line, type: Branches]}
  - {name: flags, address: 0, handlers: [codec: line, {type: Flags, with: {copy: true}}]}
  - {name: guarded, address: 0, handlers: [codec: line, type: Guarded]}
  - {name: fields, address: 0, handlers: [type: Fields, type: Pending]}
  - {name: words, address: 0, handlers: [codec: line, type: Words, type: Queued]}
  - {name: routed, address: 0, handlers: [type: Fields, type: Selective, {type: Routed, route_by: Op, routes: {1: Set}}]}
  - {name: cloned, address: 0, handlers: [codec: line, type: Cloner, type: Owner]}
  - {name: json, address: 0, handlers: [codec: line, codec: json_decoder, type: Decoded]}
  - {name: binary, address: 0, handlers: [codec: line, codec: binary_decoder, type: Unmarshalled]}
  - {name: resp, address: 0, handlers: [codec: resp, {type: Commands, routes: {SET: Set}}]}
  - {name: websocket, address: 0, handlers: [codec: websocket, type: Frames]}
  - name: web
    address: 0
    handlers: [codec: http1, type: Auth, {type: Web, routes: {/a: OnLoop, "/b/{id}": Typed}}]
