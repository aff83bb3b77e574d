version: 1
name: offloop
state:
  - {type: Disk, scope: server}
  - {type: Cache, scope: loop}
  - {type: Hits, scope: loop}
  - {type: Locked, scope: loop}
  - {type: Session, scope: connection}
listeners:
  - address: 0
    handlers:
      - type: Parse
      - type: Embedding
      - type: Store
        route_by: Op
        routes: {get: Get, load: Load, safe: Safe}
