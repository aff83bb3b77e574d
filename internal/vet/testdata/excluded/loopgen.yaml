version: 1
name: excluded
state: [{type: Store, scope: server}]
listeners: [{address: 0, handlers: [type: Echo]}]
