version: 1
name: gateway
output: ../../generated/gateway

blocking: {workers: 64, queue: 1024} # logins being checked, and waiting; more are refused

state:
  - {type: ./handler.Session, scope: connection}
  - {type: ./handler.Registry, scope: server}

listeners:
  - name: devices
    address: tcp://127.0.0.1:9000
    child_options:
      read_idle: 90s # three heartbeats
      max_write_buffer: 1MiB # a device that falls this far behind is dropped
    handlers:
      - codec: length_field
        with: {size: 2, max_frame: 8KiB}
      - codec: binary
      - type: ./handler.Auth
        with: {timeout: 10s}
      - type: ./handler.Device
        route_by: Op
        routes:
          OpLogin: Login
          OpPing: Ping
          default: Unexpected

  - name: operators
    address: tcp://127.0.0.1:9001 # it has no login, so keep it private
    handlers:
      - codec: line
        with: {max_frame: 4KiB}
      - type: ./handler.Operator
