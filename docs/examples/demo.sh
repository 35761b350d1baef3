#!/bin/sh
# Approve a plan, tighten a rule on main, see the merge refused, approve again, and see it accepted.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# shellcheck disable=SC2046  # One word for each variable is what is wanted.
unset $(git rev-parse --local-env-vars)
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1

step() { printf '\n# %s\n' "$1"; }
show() { printf '$ %s\n' "$*"; "$@"; }
commit() { git add -A && git commit -qm "$1"; }

git init -q -b main
git config user.name Demo
git config user.email demo@example.com
mkdir -p src standards/rfcs/errors/rules
printf '[pack]\nname = "demo"\nschema = 4\n\n[standards]\nroot = "rfcs"\n' > standards/pack.toml
printf -- '---\nid: RFC-001\ntitle: Error handling\nowner: platform\nstatus: enforced\n---\n' > standards/rfcs/errors/rfc.md
write_rule() {
  cat > standards/rfcs/errors/rules/ERR-001.md <<RULE
---
id: ERR-001
revision: $1
rfc: RFC-001
level: must
status: active
statement: $2
domains: [reliability]
stages: [implementation, merge]
when-paths: [src]
checker: forbid-pattern
pattern: $3
---
RULE
}
write_rule 1 'Library code must not exit the process.' 'sys\.exit\('
commit 'Add our standards'

step 'Approve a plan, and do the work'
git checkout -qb feature
show flightrules plan approve standards/plans/feature.json --touch 'src/**' --against main
echo 'def parse(text): return int(text)' > src/parse.py
commit 'Parse numbers'

step 'Meanwhile, main tightens the rule'
git checkout -q main
write_rule 2 'Library code must not exit the process, or print.' '(sys\.exit|print)\('
commit 'Forbid printing too'
git checkout -q feature

step 'The merge is refused'
show flightrules plan verify standards/plans/feature.json --against main && exit 1

step 'Approve again, seeing what changed'
show flightrules plan approve standards/plans/feature.json --reapprove --against main
commit 'Approve under the tighter rule'

step 'The merge is accepted'
show flightrules check --against main
