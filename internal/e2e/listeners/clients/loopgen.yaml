version: 1
name: clients

groups:
  worker: {threads: 3}

clients:
  - name: patient
    options: {connect_timeout: 1m}
    handlers:
      - codec: line
      - type: ../handler.Numbers
      - type: ../handler.Caller
  - name: hasty
    options: {connect_timeout: 50ms}
    handlers:
      - codec: line
      - type: ../handler.Numbers
      - type: ../handler.HastyCaller
