version: 1
name: server
protocols:
  - name: pg
    output: ../pg
    request: Frontend
    reply: Backend
    phases:
      startup: {request: Startup, reply: Answer}
    types:
      CString: {type: text, until: 0}

      Startup:
        doc: A Startup is a client's first message, which has no kind before its length.
        fields:
          - length: {type: u32, size_of: rest, adjust: -4, min: 8, max: 10000}
          - code: u32
          - body:
              switch: code
              cases: {0x30000: Login, 80877102: CancelRequest, 80877103: SSLRequest, 80877104: GSSENCRequest}
              default: bytes
      Login: [parameters: {list: Parameter, until: 0}]
      Parameter: [name: CString, value: CString]
      CancelRequest: BackendKey
      SSLRequest: []
      GSSENCRequest: []

      Answer:
        doc: An Answer is one byte that accepts or declines encryption, or an error.
        fields:
          - kind: u8
          - body: {switch: kind, cases: {'S': Accepted, 'N': Declined, 'E': Refusal}}
      Accepted: []
      Declined: []
      Refusal:
        - length: &length {type: u32, size_of: rest, adjust: -4, min: 4, max: 1MiB}
        - reason: ErrorResponse

      Frontend:
        - kind: u8
        - length: *length
        - body: {switch: kind, cases: {'p': Password, 'Q': Query, 'X': Terminate}, default: bytes}
      Password: [text: CString]
      Query: [text: CString]
      Terminate: []

      Backend:
        - kind: u8
        - length: *length
        - body:
            switch: kind
            cases:
              'R': Authentication
              'S': Parameter
              'K': BackendKey
              'Z': ReadyForQuery
              'T': RowDescription
              'D': DataRow
              'C': CommandComplete
              'I': EmptyQuery
              'E': ErrorResponse
            default: bytes
      Authentication: [method: Method, data: bytes]
      Method: {type: u32, values: {OK: 0, Cleartext: 3, MD5: 5, SASL: 10}}
      BackendKey: [process: u32, secret: u32]
      ReadyForQuery: [status: Status]
      Status: {type: u8, strict: true, values: {Idle: 'I', InTransaction: 'T', Failed: 'E'}}
      RowDescription: [columns: {list: Column, count: u16}]
      Column:
        - name: CString
        - table: u32
        - number: i16
        - type: u32
        - size: {type: i16, doc: Size is negative for a type of no fixed size.}
        - modifier: i32
        - format: {type: u16, max: 1}
      DataRow:
        - values: {list: {type: bytes, size: i32, absent: -1}, count: u16, doc: Values has nil for NULL.}
      CommandComplete: [tag: CString]
      EmptyQuery: []
      ErrorResponse: [fields: {list: ErrorField, until: 0}]
      ErrorField: [code: FieldCode, value: CString]
      FieldCode: {type: u8, values: {Severity: 'S', State: 'C', Message: 'M'}}

listeners:
  - address: 127.0.0.1:0
    handlers:
      - codec: pg.startup
      - type: Plain
        routes: {SSLRequest: Accept, GSSENCRequest: Decline, CancelRequest: Cancel, default: Refuse}
    upgrades:
      - name: secure
        tls: {}
        handlers:
          - codec: pg.startup
          - type: Secure
            routes: {Login: Login, CancelRequest: Cancel, default: Refuse}
      - name: session
        handlers:
          - codec: pg
          - type: Session
            routes: {Password: Password, Query: Query, Terminate: Terminate, default: Unknown}
