# A folder of skills in four shards, and a merge.
# Set the repository variable SKILL_UP_GIT_URL to where skill-up is cloned from.
name: skill-shards
on: workflow_dispatch
permissions:
  contents: read
env:
  SKILL_UP_GIT_URL: ${{ vars.SKILL_UP_GIT_URL }}
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm pack "git+$SKILL_UP_GIT_URL" && npm install -g ./skill-up-*.tgz @anthropic-ai/claude-code
      # Exit 1 is a verdict on a part. The merge gives the one that counts.
      - run: skill-up run skills --shard ${{ matrix.shard }}/4 --output-dir out || test $? -eq 1
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: out
          include-hidden-files: true
  merge:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm pack "git+$SKILL_UP_GIT_URL" && npm install -g ./skill-up-*.tgz
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: skill-up merge shards/* --output-dir merged --format junit,html,markdown
      - if: ${{ !cancelled() }}
        run: cat merged/report.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: skill-up
          path: merged
