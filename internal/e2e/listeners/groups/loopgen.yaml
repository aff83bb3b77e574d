version: 1
name: groups

groups:
  doorman: {threads: 1}
  double: {threads: 2*cpu}
  mask: {threads: 4}
  modulo: {threads: 3}
  power: {chooser: power_of_two}
  robin: {chooser: round_robin}
  least: {threads: 3, chooser: least_connections}
  hash: {threads: 4, chooser: source_hash}
  own: {threads: 3, chooser: ../handler.Policy, rejection: ../handler.Policy, max_pending_tasks: 2}

listeners:
  - &probe
    name: main
    address: 127.0.0.1:0
    handlers:
      - codec: line
      - type: ../handler.Probe
  - {<<: *probe, name: double, group: double}
  - {<<: *probe, name: mask, group: mask}
  - {<<: *probe, name: modulo, group: modulo}
  - {<<: *probe, name: power, group: power}
  - {<<: *probe, name: robin, group: robin}
  - {<<: *probe, name: least, group: least}
  - {<<: *probe, name: hash, group: hash}
  - {<<: *probe, name: own, group: own}
  - {<<: *probe, name: sharing, group: modulo, boss: doorman}
  - {<<: *probe, name: bossless, group: modulo, boss: none}
  - {<<: *probe, name: reuse, group: mask, options: {reuse_port: true}}
