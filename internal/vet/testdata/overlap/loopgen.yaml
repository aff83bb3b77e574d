version: 1
name: overlap
listeners:
  - name: counter
    address: udp://:0 # want handlers.go:14:2: c.n is written here
    handlers: [type: Counter]
  - name: fields
    address: udp://:0 # want f.list[:0] is overwritten here
    handlers: [type: Fields, type: Sink]
  - name: whole
    address: udp://:0 # want give *overlap.Message a method Clone
    handlers: [type: Whole, type: PointerSink]
  - name: binary
    address: udp://:0 # want u.buf
    handlers: [type: Unescape, codec: binary_decoder, type: Sink]
  - name: plain
    address: udp://:0
    handlers: [codec: binary_decoder, type: Sink]
  - name: cloned
    address: udp://:0
    handlers: [type: Unescape, type: BytesSink]
  - name: names
    address: 0
    replies: {in_flight: 2} # want resp reuses the memory of its messages
    handlers: [codec: resp, type: Names, type: Sink]
  - name: args
    address: 0
    replies: {in_flight: 2}
    handlers: [codec: resp, type: Args, type: Sink]
  - name: numbered
    address: 0
    replies: {in_flight: 2} # want n.seq is changed here
    handlers: [codec: line, type: Numbered, type: Answerer]
  - name: greeting
    address: 0
    replies: {in_flight: 2} # want OnWrite of overlap.Greeting keeps state
    handlers: [codec: line, type: Greeting, type: Answerer]
  - name: sealed
    address: 0
    replies: {in_flight: 2} # want s.stream is changed here
    handlers: [type: Sealed, type: Answerer]
  - name: unordered
    address: 0
    replies: {in_flight: 2, order: any}
    handlers: [codec: line, type: Numbered, type: Answerer]
  - name: buffered
    address: 0
    replies: {in_flight: 2}
    handlers: [codec: line, type: Buffered, type: Answerer]
  - name: staged
    address: 0
    replies: {in_flight: 2} # want give overlap.Answer a method Clone
    handlers: [codec: line, type: Numbered, type: Text, type: Talker]
