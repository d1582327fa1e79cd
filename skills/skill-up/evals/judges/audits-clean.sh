#!/bin/sh
# Passes if the suite in greeter/ checks the skill's greeting, and its checks are sound.
set -e
grep -rq Ahoy greeter/evals/cases || { echo "No case names the greeting."; exit 1; }
skill-up audit greeter
