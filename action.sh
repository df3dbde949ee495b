#!/usr/bin/env bash
# The GitHub Action's work, in the project's folder.
set -euo pipefail

# Otherwise a pull request could have a project further up verified in this one's place.
[ -f skills.toml ] || { echo "error: there is no skills.toml in $PWD" >&2; exit 2; }

folders=$(skillmoor list --json | jq -r '.data.skills[].folders[]' | tr -d '\r') || { skillmoor list; exit 1; }
committed=false ignored=false
while IFS= read -r folder; do
	if [ -n "$(git ls-files -- ":(literal)$folder")" ]; then
		committed=true
	elif git check-ignore --quiet -- "$folder/SKILL.md"; then
		ignored=true
	fi
done < <(grep . <<<"$folders")

# Installing would mend a committed folder before verify saw it. Where only some are
# ignored it has to run, and must then change nothing that git sees.
if $ignored || ! $committed; then
	before=$(git status --porcelain)
	skillmoor install --frozen
	if $committed && [ "$(git status --porcelain)" != "$before" ]; then
		echo "error: the committed skills do not match skills.lock" >&2
		echo "hint: run skillmoor install, and commit the result" >&2
		exit 4
	fi
fi

# A pull request is judged by its base's policy too. A shallow checkout lacks that commit.
if [ -n "${BASE:-}" ]; then
	git cat-file -e "$BASE^{commit}" 2>/dev/null || git fetch --quiet --no-tags --depth 1 -- origin "$BASE"
fi
skillmoor verify --online --format github ${BASE:+--base "$BASE"}
