version: 1
name: state
state:
  - {type: Hub, scope: loop}
  - {type: Totals, scope: server}
listeners:
  - {name: crossing, address: 0, handlers: [codec: line, type: Member]}
  - {name: unlisted, address: 0, handlers: [codec: line, type: Session]}
  - {name: uncalled, address: 0, handlers: [codec: line, type: ./greet.Greeter]}
