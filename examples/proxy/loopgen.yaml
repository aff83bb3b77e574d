version: 1
name: proxy
output: ../../generated/proxy

listeners:
  - address: tcp://127.0.0.1:7401
    # A full connection pauses the one that feeds it, not itself.
    child_options: {pause_on_unwritable: false}
    handlers:
      - type: ./handler.Downstream

clients:
  - name: upstream
    options: {connect_timeout: 3s}
    handlers:
      - type: ./handler.Upstream

shutdown: {timeout: 10s}
