version: 1
name: streams
state:
  - {type: Session, scope: connection}
  - {type: Guarded, scope: connection}
listeners:
  - name: both
    address: 0
    handlers:
      - codec: http
      - type: Both
        routes: {/blocking: Blocking, /std: Std, /loop: Loop, /safe: Safe, /typed: Typed}
  - name: old
    address: 0
    handlers: [codec: http1, type: Old]
