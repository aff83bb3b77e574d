version: 1
name: limits

state:
  - type: Prefix
    scope: loop
    with: {text: "${PREFIX:-}"}

listeners:
  - address: tcp://${HOST:-127.0.0.1}:${PORT:-0}
    options:
      max_connections: ${MAX_CONNECTIONS:-0}
    child_options:
      read_idle: ${IDLE:-0}
    replies: {in_flight: "${IN_FLIGHT:-1}", order: any, timeout: "${TIMEOUT:-0}"}
    handlers:
      - codec: line
        with: {max_frame: "${MAX_LINE:-1KiB}"}
      - type: Greeter
        with:
          greeting: ${GREETING}

shutdown: {drain_delay: "${DRAIN_DELAY:-0}"}
