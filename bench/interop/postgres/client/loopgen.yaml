version: 1
name: client
clients:
  - name: postgres
    handlers: [type: Negotiation]
    upgrades:
      - name: secure
        tls: {ca: ca.pem}
        handlers: [type: Messages, type: Session]
