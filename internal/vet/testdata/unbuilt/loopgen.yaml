version: 1
name: unbuilt
state:
  - {type: Shelf, scope: server}
listeners:
  - {name: pointer, address: 0, handlers: [type: Pointer]}
  - {name: value, address: 0, handlers: [type: Value]}
  - {name: interface, address: 0, handlers: [type: Interface]}
  - {name: nested, address: 0, handlers: [type: Nested]}
  - {name: forgetful, address: 0, handlers: [type: Forgetful]}
  - {name: field, address: 0, handlers: [type: Field]}
  - {name: built, address: 0, handlers: [type: Built]}
  - {name: late, address: 0, handlers: [type: Late]}
  - {name: zero, address: 0, handlers: [{type: Zero, with: {limits: {most: 1}}}]}
  - {name: needless, address: 0, handlers: [type: Needless]}
  - {name: unprepared, address: 0, handlers: [type: Unprepared]}
  - {name: caller, address: 0, handlers: [type: Caller]}
  - {name: half, address: 0, handlers: [type: HalfCaller]}
clients:
  - {name: up, pool: {}, handlers: [codec: line]}
  - {name: given, handlers: [type: Given]}
