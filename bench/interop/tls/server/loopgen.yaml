version: 1
name: server
listeners:
  - &open
    name: open
    address: 127.0.0.1:0
    tls: &tls {cert: cert.pem, key: key.pem, alpn: [echo]}
    handlers:
      - codec: line
      - type: Echo
  - <<: *open
    name: mutual
    tls: {<<: *tls, client_ca: client.pem}
