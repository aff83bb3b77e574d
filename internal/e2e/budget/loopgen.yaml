version: 1
name: budget
max_buffered: 8MiB
blocking: {workers: 2, queue: 1000}
listeners:
  - &frames
    name: frames
    address: 127.0.0.1:0
    handlers:
      - codec: length_field
        with: {max_frame: 48MiB}
      - type: Handler
  - <<: *frames
    name: eager
    child_options: {pause_on_unwritable: false, max_write_buffer: 1GiB}
  - <<: *frames
    name: secure
    child_options: {max_write_buffer: 64KiB}
    tls: {}
  - name: redis
    address: 127.0.0.1:0
    child_options: {max_read_buffer: 2MiB}
    handlers:
      - codec: resp
        with: {max_frame: 1MiB}
      - type: Redis
admin: {}
