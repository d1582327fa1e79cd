# Four shards and a merge. Set the CI variables SKILL_UP_GIT_URL and ANTHROPIC_API_KEY (masked).
default:
  image: node:22
  before_script:
    - npm pack "git+$SKILL_UP_GIT_URL" && npm install -g ./skill-up-*.tgz @anthropic-ai/claude-code

shard:
  parallel: 4
  script:
    # Exit 1 is a verdict on a part. The merge gives the one that counts.
    - skill-up run skills/release-planner --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --output-dir "shards/$CI_NODE_INDEX" || test $? -eq 1
  artifacts:
    paths: [shards]

merge:
  needs: [shard]
  script:
    - skill-up merge shards/*/iteration-1 --output-dir merged
  artifacts:
    when: always
    paths: [merged]
    reports:
      junit: merged/iteration-1/report.xml
