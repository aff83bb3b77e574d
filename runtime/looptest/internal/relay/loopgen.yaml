version: 1
name: relay

groups:
  worker: {threads: 2, select: spin, os_thread: {priority: -20, cpus: [1023]}}

listeners:
  - name: front
    address: :80
    handlers:
      - codec: line
      - type: Front
  - name: shared
    address: 127.0.0.1:0
    options: {reuse_port: true}
    child_options: {max_write_buffer: 128KiB}
    handlers: &echo
      - codec: line
      - type: Echo
  - {name: datagrams, address: "udp://:53", handlers: *echo}
  - {name: local, address: "unix:///no/such/directory/relay.sock", handlers: *echo}

clients:
  - name: upstream
    options: {connect_timeout: 3s}
    handlers:
      - codec: line
      - type: Back
