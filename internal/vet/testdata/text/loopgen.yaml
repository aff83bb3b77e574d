version: 1
name: text
listeners: [{address: 0, handlers: [codec: line, type: Login]}]
