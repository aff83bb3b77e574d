version: 1
name: shard
output: ../../generated/shard

listeners:
  - address: tcp://127.0.0.1:6381
    replies: {in_flight: 128, order: request}
    handlers:
      - codec: resp
      - type: ./handler.Proxy
        routes:
          [GET, GETDEL, GETEX, GETRANGE, GETSET, SET, SETEX, PSETEX, SETNX, SETRANGE, APPEND, STRLEN]: OneKey
          [INCR, INCRBY, INCRBYFLOAT, DECR, DECRBY, GETBIT, SETBIT, BITCOUNT, BITFIELD, BITPOS, PFADD]: OneKey
          [EXPIRE, EXPIREAT, EXPIRETIME, PEXPIRE, PEXPIREAT, PEXPIRETIME, PERSIST, TTL, PTTL, TYPE, DUMP, RESTORE]: OneKey
          [HDEL, HEXISTS, HGET, HGETALL, HINCRBY, HINCRBYFLOAT, HKEYS, HLEN, HMGET, HMSET]: OneKey
          [HRANDFIELD, HSCAN, HSET, HSETNX, HSTRLEN, HVALS]: OneKey
          [LINDEX, LINSERT, LLEN, LPOP, LPOS, LPUSH, LPUSHX, LRANGE, LREM, LSET, LTRIM, RPOP, RPUSH, RPUSHX]: OneKey
          [SADD, SCARD, SISMEMBER, SMEMBERS, SMISMEMBER, SPOP, SRANDMEMBER, SREM, SSCAN]: OneKey
          [ZADD, ZCARD, ZCOUNT, ZINCRBY, ZLEXCOUNT, ZMSCORE, ZPOPMAX, ZPOPMIN, ZRANDMEMBER, ZRANK, ZREM, ZSCAN, ZSCORE]: OneKey
          [ZRANGE, ZRANGEBYLEX, ZRANGEBYSCORE, ZREVRANGE, ZREVRANGEBYLEX, ZREVRANGEBYSCORE, ZREVRANK]: OneKey
          [ZREMRANGEBYLEX, ZREMRANGEBYRANK, ZREMRANGEBYSCORE]: OneKey
          [XADD, XDEL, XLEN, XRANGE, XREVRANGE, XTRIM, GEOADD, GEODIST, GEOHASH, GEOPOS, GEOSEARCH]: OneKey
          [DEL, UNLINK, EXISTS, TOUCH, MGET, PFCOUNT]: ManyKeys
          PING: Ping
          default: Unknown

clients:
  - name: redis
    pool: {per_loop: 1, match: order, timeout: 2s}
    handlers:
      - codec: resp_client
