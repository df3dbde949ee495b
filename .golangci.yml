version: "2"
run:
  tests: true
  build-tags: [hosts]
linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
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
    depguard: # the layers of docs/architecture.md
      rules:
        base:
          list-mode: lax
          files: ["**/internal/text/*.go", "**/internal/fault/*.go", "**/internal/quickstart/*.go", "**/resolver/*.go", "**/schemas/*.go", "!$test"]
          deny:
            - { pkg: github.com/skillmoor/skillmoor/, desc: it imports nothing of the project }
        plumbing:
          list-mode: lax
          files: ["**/internal/agent/*.go", "**/internal/asjson/*.go", "**/internal/envelope/*.go", "**/internal/gitcmd/*.go", "**/internal/gitconfig/*.go", "**/internal/source/*.go", "**/internal/store/*.go", "**/internal/tomldoc/*.go", "!$test"]
          allow:
            - github.com/skillmoor/skillmoor/internal/text
            - github.com/skillmoor/skillmoor/internal/fault
            - github.com/skillmoor/skillmoor/internal/quickstart
            - github.com/skillmoor/skillmoor/internal/agent
            - github.com/skillmoor/skillmoor/internal/asjson
            - github.com/skillmoor/skillmoor/internal/gitcmd
            - github.com/skillmoor/skillmoor/internal/gitconfig
            - github.com/skillmoor/skillmoor/internal/source
            - github.com/skillmoor/skillmoor/internal/store
            - github.com/skillmoor/skillmoor/internal/tomldoc
          deny:
            - { pkg: github.com/skillmoor/skillmoor/, desc: it knows nothing of skills }
        git:
          list-mode: lax
          files: ["**/internal/gitfetch/*.go", "**/internal/gitignore/*.go", "**/internal/forge/*.go", "!$test"]
          allow:
            - github.com/skillmoor/skillmoor/internal/text
            - github.com/skillmoor/skillmoor/internal/fault
            - github.com/skillmoor/skillmoor/internal/quickstart
            - github.com/skillmoor/skillmoor/internal/agent
            - github.com/skillmoor/skillmoor/internal/asjson
            - github.com/skillmoor/skillmoor/internal/gitcmd
            - github.com/skillmoor/skillmoor/internal/gitconfig
            - github.com/skillmoor/skillmoor/internal/source
            - github.com/skillmoor/skillmoor/internal/store
            - github.com/skillmoor/skillmoor/internal/tomldoc
            - github.com/skillmoor/skillmoor/internal/gitfetch
          deny:
            - { pkg: github.com/skillmoor/skillmoor/, desc: it knows nothing of skills }
        model:
          list-mode: lax
          files: ["**/internal/skill/*.go", "**/lock/*.go", "**/sandbox/*.go", "!$test"]
          allow:
            - github.com/skillmoor/skillmoor/internal/text
            - github.com/skillmoor/skillmoor/internal/fault
            - github.com/skillmoor/skillmoor/internal/quickstart
            - github.com/skillmoor/skillmoor/internal/agent
            - github.com/skillmoor/skillmoor/internal/asjson
            - github.com/skillmoor/skillmoor/internal/gitcmd
            - github.com/skillmoor/skillmoor/internal/gitconfig
            - github.com/skillmoor/skillmoor/internal/source
            - github.com/skillmoor/skillmoor/internal/store
            - github.com/skillmoor/skillmoor/internal/tomldoc
            - github.com/skillmoor/skillmoor/internal/skill
          deny:
            - { pkg: github.com/skillmoor/skillmoor/, desc: imports point down }
        registry:
          list-mode: lax
          files: ["**/registry/*.go", "!$test"]
          allow:
            - github.com/skillmoor/skillmoor/internal/text
            - github.com/skillmoor/skillmoor/internal/fault
            - github.com/skillmoor/skillmoor/internal/quickstart
            - github.com/skillmoor/skillmoor/internal/agent
            - github.com/skillmoor/skillmoor/internal/asjson
            - github.com/skillmoor/skillmoor/internal/gitcmd
            - github.com/skillmoor/skillmoor/internal/gitconfig
            - github.com/skillmoor/skillmoor/internal/source
            - github.com/skillmoor/skillmoor/internal/store
            - github.com/skillmoor/skillmoor/internal/tomldoc
            - github.com/skillmoor/skillmoor/internal/gitfetch
            - github.com/skillmoor/skillmoor/internal/skill
            - github.com/skillmoor/skillmoor/internal/gitignore
            - github.com/skillmoor/skillmoor/lock
            - github.com/skillmoor/skillmoor/resolver
          deny:
            - { pkg: github.com/skillmoor/skillmoor/, desc: imports point down }
        operations:
          list-mode: lax
          files: ["$all", "!$test", "!**/cmd/skillmoor/*.go", "!**/mcp/*.go", "!**/internal/library/*.go"]
          deny:
            - { pkg: github.com/skillmoor/skillmoor/internal/project, desc: imports point down }
            - { pkg: github.com/skillmoor/skillmoor/internal/library, desc: imports point down }
            - { pkg: github.com/skillmoor/skillmoor/mcp$, desc: imports point down }
        library:
          list-mode: lax
          files: ["**/internal/library/*.go", "!$test"]
          deny:
            - { pkg: github.com/skillmoor/skillmoor/mcp$, desc: imports point down }
        fixtures:
          list-mode: lax
          files: ["$all", "!$test", "!**/fixtures/**"]
          deny:
            - { pkg: github.com/skillmoor/skillmoor/fixtures, desc: it is for tests }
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
