version: 1
name: app
state:
  - {type: Twice, scope: server} # want and so does the program
  - {type: Field, scope: server} # want and so does the program
  - {type: Unclear, scope: server} # want may have been given
  - {type: Session, scope: connection} # want its Close would never be called
  - {type: Sure, scope: connection, close: true} # want which the server does not close
  - {type: Shard, scope: loop} # want its Ready would never be called
  - {type: Lacking, scope: server, close: true} # want has no method Close
  - {type: Other, scope: server, ready: true} # want has the wrong signature
  - {type: Careful, scope: server}
  - {type: Given, scope: server}
  - {type: Tended, scope: connection}
  - {type: Harmless, scope: server, close: true}
listeners:
  - address: :80
    handlers: [type: Handler]
