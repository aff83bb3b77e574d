version: 1
name: smtp
listeners:
  - address: 127.0.0.1:0
    handlers: [codec: line, type: Plain]
    upgrades:
      - name: secure
        tls: {cert: cert.pem, key: key.pem}
        handlers: [codec: line, type: Secure]
