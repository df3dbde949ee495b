version: "2"
run:
  tests: true
  build-tags: [hosts]
linters:
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      ignore-rules: [licence, convertis, dependance, conteneurs] # one British word, and three French
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/skillmoor/skillmoor]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
