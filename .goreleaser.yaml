# make dist runs this. Nothing is published.
version: 2
project_name: skillmoor

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - main: ./cmd/skillmoor
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    tags: [urfave_cli_no_docs]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64_v1, linux_arm64, darwin_amd64_v1, darwin_arm64, windows_amd64_v1]

archives:
  - files: [README.md, CHANGELOG.md, docs/*]
    format_overrides:
      - goos: windows
        formats: [zip]

nfpms:
  - formats: [deb]
    maintainer: The skillmoor project
    description: Pins, installs and verifies agent skills from git repositories.
    section: devel
    recommends: [ca-certificates, git]

checksum:
  name_template: checksums.txt

release:
  disable: true
