version: 1
name: statsd
output: ../../generated/statsd

state:
  - {type: ./handler.Tally, scope: loop}
  - {type: ./handler.Reporter, scope: server}

listeners:
  - address: udp://127.0.0.1:8125
    options: {reuse_port: true} # a socket for each loop
    child_options: {receive_buffer: 1MiB} # for bursts; Linux caps it at net.core.rmem_max
    handlers:
      - codec: line
        with: {partial_at_eof: true} # a datagram's last line needs no LF
      - type: ./handler.Parser
      - type: ./handler.Collector
