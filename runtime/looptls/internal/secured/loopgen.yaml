version: 1
name: secured
listeners:
  - &files
    name: files
    address: 127.0.0.1:0
    child_options: {send_buffer: 64KiB}
    tls: &pair {cert: cert.pem, key: key.pem}
    handlers: [type: Echo]
  - <<: *files
    name: given
    tls: {}
  - <<: *files
    name: mutual
    tls: {<<: *pair, client_ca: ca.pem}
  - <<: *files
    name: optional
    tls: {<<: *pair, client_ca: ca.pem, client_auth: optional}
  - <<: *files
    name: strict
    tls: {<<: *pair, alpn: [two, one], min_version: 1.3, handshake_timeout: 1h, max_handshakes: 2}
  - <<: *files
    name: plain
    tls: false
  - <<: *files
    name: lines
    handlers: [{codec: line, with: {partial_at_eof: true}}, type: Echo]
  - name: web
    address: 127.0.0.1:0
    tls: *pair
    handlers: [codec: http1, {type: Site, routes: {GET /: Home}}]
clients:
  - name: upstream
    tls: {cert: client.pem, key: client.pem, ca: ca.pem, alpn: one}
    handlers: [type: Echo]
  - name: named
    tls: {ca: ca.pem, server_name: localhost}
    handlers: [type: Named]
