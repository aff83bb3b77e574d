version: 1
name: plc
output: ../../generated/plc

protocols:
  - name: modbus # writes the package ./modbus
    request: Request
    reply: Response
    types:
      Request:
        - txn: {type: u16, doc: The client's number for the request.}
        - _: {type: u16, const: 0} # the protocol
        - _: {type: u16, size_of: rest, min: 2, max: 254}
        - unit: {type: u8, doc: The device behind a gateway.}
        - function: u8
        - body:
            switch: function
            cases:
              1: ReadCoils
              2: ReadInputs
              3: ReadRegisters
              4: ReadInputRegisters
              5: WriteCoil
              6: WriteRegister
              15: WriteCoils
              16: WriteRegisters
            default: bytes
      Response:
        - txn: u16
        - _: {type: u16, const: 0}
        - _: {type: u16, size_of: rest, min: 2, max: 254}
        - unit: u8
        - function: {type: u8, doc: "The request's, with 0x80 set for an Exception."}
        - body:
            switch: function
            cases:
              1: Coils
              2: Inputs
              3: Registers
              4: InputRegisters
              5: WriteCoil # an echo
              6: WriteRegister
              15: CoilsWritten
              16: RegistersWritten
              0x80..0xff: Exception

      ReadCoils: [start: u16, count: {type: u16, min: 1, max: 2000}]
      ReadInputs: ReadCoils
      Coils:
        - values: {list: flag, order: little_endian, size: u8, doc: A client reads them padded to a multiple of 8.}
      Inputs: Coils

      ReadRegisters: [start: u16, count: {type: u16, min: 1, max: 125}]
      ReadInputRegisters: ReadRegisters
      Registers: [values: {list: u16, size: u8}]
      InputRegisters: Registers

      WriteCoil: [address: u16, value: Coil]
      Coil: {type: u16, values: {Off: 0, On: 0xff00}, strict: true}
      WriteRegister: [address: u16, value: u16]

      WriteCoils:
        - start: u16
        - _: {type: u16, count_of: values, min: 1, max: 1968}
        - _: {type: u8, size_of: values}
        - values: {list: flag, order: little_endian}
      WriteRegisters:
        - start: u16
        - _: {type: u16, count_of: values, min: 1, max: 123}
        - _: {type: u8, size_of: values}
        - values: {list: u16}
      CoilsWritten: [start: u16, count: u16]
      RegistersWritten: CoilsWritten

      Exception: [code: Code]
      Code: {type: u8, values: {IllegalFunction: 1, IllegalAddress: 2, IllegalValue: 3}}

state:
  - {type: ./handler.Memory, scope: server}

listeners:
  - address: tcp://127.0.0.1:5020 # the standard port, 502, needs privileges
    handlers:
      - codec: modbus
      - type: ./handler.Device
        routes:
          ReadCoils: ReadCoils
          ReadInputs: ReadInputs
          ReadRegisters: ReadRegisters
          ReadInputRegisters: ReadInputRegisters
          WriteCoil: WriteCoil
          WriteRegister: WriteRegister
          WriteCoils: WriteCoils
          WriteRegisters: WriteRegisters
          default: Unknown
