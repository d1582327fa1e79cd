#!/bin/sh
# Passes if the skill was compared with its old version, and its suite now passes.
set -e
grep -rqs '"old_skill"' --include=result.json . || { echo "No run used --against."; exit 1; }
skill-up run greeter
