version: "2"
run:
  build-tags:
    - compat
    - interop
linters:
  enable:
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - usetesting
  settings:
    misspell:
      ignore-rules: [mosquitto]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
