#!/bin/sh
# Runs twemproxy as examples/shard is set up: keys by their hash modulo the number of
# servers, and a timeout of 2 seconds.
#
#	twemproxy.sh DIR PORT ADDR,ADDR [MBUF_SIZE [SERVER_CONNECTIONS]]
#
# Each request and each reply takes a whole mbuf, so the smallest is the default. More
# than one connection to a server would let a client's commands overtake one another.
set -eu
config=$1/$2.yml

cat >"$config" <<EOF
shard:
  listen: 127.0.0.1:$2
  backlog: 4096
  redis: true
  hash: crc32a
  distribution: modula
  timeout: 2000
  preconnect: true
  server_connections: ${5:-1}
  servers:
EOF
echo "$3" | tr , '\n' | sed 's/.*/    - &:1/' >>"$config"

# Its statistics cannot be turned off, so they take the same port of another loopback address.
exec /usr/sbin/nutcracker --conf-file="$config" --mbuf-size="${4:-512}" --verbose=3 --output="$1/$2.log" \
	--pid-file="$1/$2.pid" --stats-addr=127.0.0.2 --stats-port="$2"
