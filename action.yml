name: skill-up
description: Run Agent Skills' eval suites, with a step summary, annotations on failing cases and a JUnit file.

inputs:
  command:
    description: "`run` for the eval suites, or `trigger` for the trigger queries."
    default: run
  path:
    description: The skill, an eval file, or a folder of skills.
    default: .
  against-base:
    description: On a pull request, compare with the skill at its base, and fail only on a regression.
    default: "false"
  confirm:
    description: With against-base, the fewest fresh trials a side for every case that fell. With 0, the gate runs only those that it needs.
    default: "0"
  accept-case-edits:
    description: With against-base, gate on today's cases alone. Otherwise the changed or deleted ones are also played as the base has them.
    default: "false"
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
      `true` replays evals/recordings, with no key and no model. `forks` does so only on a pull request from a fork
      or from Dependabot, which gets no secrets.
    default: "false"
  require-live-run:
    description: In the replay of such a pull request, fail if a case needs a live run. With `false` it is only listed.
    default: "true"
  require-suite:
    description: Fail if a skill that was touched has no suite. Otherwise it is only named.
    default: "false"
  comment:
    description: Post the verdict as one comment on the pull request, and keep it updated. It needs `pull-requests` write.
    default: "false"
  github-token:
    description: The token for the comment. Only the step that posts it is given this.
    default: ${{ github.token }}
  keep-runs:
    description: Afterwards, delete all but this many runs of each suite and those that reuse needs. Empty keeps all.
    default: ""
  args:
    description: More arguments for the command, split at white space.
    default: ""
  output-dir:
    description: Where the runs are stored.
    default: skill-up-results

outputs:
  verdict:
    description: A Markdown file with the verdict, as the comment has it.
    value: ${{ steps.run.outputs.verdict }}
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
        COMMAND: ${{ inputs.command }}
        SUITE: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        OUTPUT_DIR: ${{ inputs.output-dir }}
        CONFIRM: ${{ inputs.confirm }}
        AGAINST_BASE: ${{ inputs.against-base }}
        COMMENT: ${{ inputs.comment }}
        ACCEPT_EDITS: ${{ inputs.accept-case-edits }}
        SINCE: ${{ inputs.since }}
        MATRIX: ${{ inputs.matrix }}
        REPLAY: ${{ inputs.replay }}
        REQUIRE_LIVE: ${{ inputs.require-live-run }}
        REQUIRE_SUITE: ${{ inputs.require-suite }}
        KEEP_RUNS: ${{ inputs.keep-runs }}
        FROM_FORK: ${{ github.event.pull_request != null && (github.event.pull_request.head.repo.full_name != github.repository || github.event.pull_request.user.login == 'dependabot[bot]') }}
        BASE: ${{ inputs.against-base == 'true' && (github.event.pull_request.base.sha || github.event.merge_group.base_sha) || '' }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
    # A step of its own, so that the token is in no process while an agent runs.
    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request != null && steps.run.outputs.verdict != '' }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        TOPIC: ${{ inputs.command }} ${{ inputs.path }} ${{ inputs.matrix }}
        VERDICT: ${{ steps.run.outputs.verdict }}
      run: node "$GITHUB_ACTION_PATH/scripts/action-comment.mjs"
