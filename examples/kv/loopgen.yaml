version: 1
name: kv
output: ../../generated/kv

state:
  - {type: ./store.Store, scope: server}
  - {type: ./handler.Broker, scope: server}

listeners:
  - address: tcp://127.0.0.1:6380
    options: {max_connections: 10000}
    child_options:
      # A subscriber that is this far behind is unwritable, and is dropped.
      write_watermarks: [32MiB, 32MiB]
      # Room above that, for the rest of a reply of many values, such as MGET's.
      max_write_buffer: 512MiB
    handlers:
      - codec: resp
      - type: ./handler.Commands
        routes:
          GET: Get
          MGET: MGet
          SET: Set
          INCR: Incr
          DEL: Del
          EXISTS: Exists
          EXPIRE: Expire
          TTL: TTL
          DBSIZE: DBSize
          SUBSCRIBE: Subscribe
          UNSUBSCRIBE: Unsubscribe
          PUBLISH: Publish
          PING: Ping
          ECHO: Echo
          QUIT: Quit
          HELLO: Hello
          SELECT: Select
          CLIENT: Client
          COMMAND: Command
          CONFIG: Config
          INFO: Info
          default: Unknown

admin: {} # the endpoints are off until -admin ADDR
