version: 1
name: broker
protocols:
  - name: mqtt
    output: ../mqtt
    request: Packet
    max_frame: 268435460 # the longest that MQTT can express
    types:
      Packet:
        doc: A Packet is a control packet of MQTT 3.1.1, in either direction.
        fields:
          - kind: u4
          - body:
              switch: kind
              cases:
                1: Connect
                2: ConnAck
                3: Publish
                4: PubAck
                5: PubRec
                6: PubRel
                7: PubComp
                8: Subscribe
                9: SubAck
                10: Unsubscribe
                11: UnsubAck
                12: PingReq
                13: PingResp
                14: Disconnect
              by_pointer: [Connect, Subscribe, SubAck, Unsubscribe] # rare and large
      Text: {type: text, size: u16}
      Topic: {type: text, size: u16, min: 1}
      Connect:
        - flags: {type: u4, const: 0}
        - length: &length {type: varint, size_of: rest, max: 268435455}
        - protocol: {type: bytes, const: "\0\x04MQTT"}
        - level: {type: u8, doc: Level is 4 in MQTT 3.1.1.}
        - has_user: flag
        - has_password: flag
        - will_retain: flag
        - will_qos: &qos {type: u2, max: 2}
        - has_will: flag
        - clean_session: flag
        - reserved: {type: u1, const: 0}
        - keep_alive: {type: u16, doc: KeepAlive is in seconds. 0 turns it off.}
        - client_id: Text
        - will_topic: {type: Topic, if: has_will}
        - will_message: {type: bytes, size: u16, if: has_will}
        - user: {type: Text, if: has_user}
        - password: {type: bytes, size: u16, if: has_password}
      ConnAck:
        - flags: {type: u4, const: 0}
        - length: {type: u8, const: 2}
        - reserved: {type: u7, const: 0}
        - session_present: flag
        - code: ConnectCode
      ConnectCode:
        type: u8
        strict: true
        values: {Accepted: 0, BadVersion: 1, BadClientID: 2, Unavailable: 3, BadCredentials: 4, NotAuthorized: 5}
      Publish:
        - dup: flag
        - qos: *qos
        - retain: flag
        - length: *length
        - topic: Topic
        - id: {type: u16, min: 1, if: qos > 0}
        - payload: bytes
      PubAck:
        - flags: {type: u4, const: 0}
        - length: {type: u8, const: 2}
        - id: &id {type: u16, min: 1}
      PubRec: PubAck
      PubRel:
        - flags: {type: u4, const: 2}
        - length: {type: u8, const: 2}
        - id: *id
      PubComp: PubAck
      Subscribe:
        - flags: {type: u4, const: 2}
        - length: *length
        - id: *id
        - subscriptions: {list: Subscription, min: 1}
      Subscription:
        - filter: Topic
        - reserved: {type: u6, const: 0}
        - qos: *qos
      SubAck:
        - flags: {type: u4, const: 0}
        - length: *length
        - id: *id
        - grants: {list: Grant, min: 1}
      Grant: {type: u8, strict: true, values: {AtMostOnce: 0, AtLeastOnce: 1, ExactlyOnce: 2, Failure: 0x80}}
      Unsubscribe:
        - flags: {type: u4, const: 2}
        - length: *length
        - id: *id
        - filters: {list: Topic, min: 1}
      UnsubAck: PubAck
      PingReq:
        - flags: {type: u4, const: 0}
        - length: {type: u8, const: 0}
      PingResp: PingReq
      Disconnect: PingReq

state:
  - {type: Subscribers, scope: loop}

listeners:
  - address: 127.0.0.1:0
    child_options: {read_idle: 1m} # until CONNECT sets another
    handlers:
      - codec: mqtt
        with: {max_frame: 256KiB}
      - type: Gate
      - type: Session
        routes:
          Connect: Connect
          Publish: Publish
          Subscribe: Subscribe
          Unsubscribe: Unsubscribe
          PingReq: Ping
          Disconnect: Disconnect
          default: Unexpected
