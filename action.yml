name: skill-up
description: Run Agent Skills' eval suites, with a step summary, annotations on failing cases and a JUnit file.

inputs:
  path:
    description: The skill, an eval file, or a folder of skills.
    default: .
  against-base:
    description: On a pull request, compare with the skill at its base, and fail only on a regression.
    default: "false"
  confirm:
    description: With against-base, how many fresh trials a side confirm a case that got worse. 0 is none.
    default: "5"
  since:
    description: >-
      A git ref: only the skills whose inputs differ from it run. `auto` is the pull request's base with against-base,
      and otherwise `none`, which runs every skill.
    default: auto
  matrix:
    description: The engines to run every skill on, such as `claude_code:sonnet,codex`.
    default: ""
  replay:
    description: >-
      `true` replays evals/recordings, with no key and no model. `forks` does so only on a pull request from a fork,
      which gets no secrets.
    default: "false"
  args:
    description: More arguments for `skill-up run`, split at white space.
    default: ""
  output-dir:
    description: Where the runs are stored.
    default: skill-up-results

outputs:
  junit:
    description: The JUnit file.
    value: ${{ steps.run.outputs.junit }}
  results:
    description: The folder with every report and transcript.
    value: ${{ steps.run.outputs.results }}

runs:
  using: composite
  steps:
    - name: Build skill-up
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && npm run build
    - id: run
      name: Run the suite
      shell: bash
      # Inputs go by the environment, so that none is ever read as shell code.
      env:
        SUITE: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        OUTPUT_DIR: ${{ inputs.output-dir }}
        CONFIRM: ${{ inputs.confirm }}
        SINCE: ${{ inputs.since }}
        MATRIX: ${{ inputs.matrix }}
        REPLAY: ${{ inputs.replay }}
        FROM_FORK: ${{ github.event.pull_request != null && github.event.pull_request.head.repo.full_name != github.repository }}
        BASE: ${{ inputs.against-base == 'true' && github.event.pull_request.base.sha || '' }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
