version: 1
name: echo
output: ../../generated/echo

groups:
  worker: {threads: auto}

listeners:
  - address: tcp://127.0.0.1:7400
    handlers:
      - codec: line
      - type: ./handler.Echo
