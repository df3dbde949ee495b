name: skillmoor verify
description: Proves that the project's skills are the locked ones, and that each pin is its provider's.

inputs:
  project:
    description: The folder of skills.toml.
    default: .
  token:
    description: A token that can read the private providers. Only token-host gets it.
    default: ""
  token-host:
    description: The host that the token is for.
    default: ${{ github.server_url }}

runs:
  using: composite
  steps:
    - id: look
      shell: bash
      run: command -v skillmoor || echo "build=true" >> "$GITHUB_OUTPUT"
    - if: steps.look.outputs.build == 'true'
      uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - if: steps.look.outputs.build == 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        CGO_ENABLED=0 GOWORK=off go build -buildvcs=false -tags urfave_cli_no_docs -o "$RUNNER_TEMP/skillmoor/" ./cmd/skillmoor
        echo "$RUNNER_TEMP/skillmoor" >> "$GITHUB_PATH"
    - shell: bash
      working-directory: ${{ inputs.project }}
      env:
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        SKILLMOOR_TOKEN: ${{ inputs.token || env.SKILLMOOR_TOKEN }}
        SKILLMOOR_TOKEN_HOST: ${{ inputs.token && inputs.token-host || env.SKILLMOOR_TOKEN_HOST }}
      run: bash "$GITHUB_ACTION_PATH/action.sh"
