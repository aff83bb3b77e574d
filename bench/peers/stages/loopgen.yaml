version: 1
name: stages

# One listener for each way to join the same five handlers.
listeners:
  - name: loopgen
    address: tcp://127.0.0.1:0
    handlers:
      - &frames {codec: fixed_length, with: {size: 16, write_size: 8}}
      - type: ./pipeline.Parse
      - type: ./pipeline.Check
      - type: ./pipeline.Scale
      - type: ./pipeline.Grade
      - type: ./pipeline.Sum
  - name: any
    address: tcp://127.0.0.1:0
    handlers: [*frames, type: ./pipeline.Values]
  - name: any-reused
    address: tcp://127.0.0.1:0
    handlers: [*frames, type: ./pipeline.Pointers]
