version: 1
name: chat
output: ../../generated/chat

state:
  - {type: ./handler.Rooms, scope: loop}

listeners:
  - address: tcp://127.0.0.1:7401
    child_options:
      max_write_buffer: 256KiB # a member who falls this far behind is dropped
    handlers:
      - codec: line
        with: {max_frame: 4KiB}
      - type: ./handler.Member
