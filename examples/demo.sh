#!/bin/sh
# Indexes a copy of the example workspace and asks it a few questions.
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$(dirname "$0")/workspace/." "$copy"
cd "$copy"
export QMD_CONFIG_DIR="$copy/.qmd" INDEX_PATH="$copy/.qmd/index.sqlite" QMD_TRACK_ACCESS=0 QMD_NOW=2026-12-23

show() {
    printf '\n$ qmd %s\n' "$*"
    qmd "$@"
}

show update
show embed
show search "why did we choose PostgreSQL" -n 1
show memory_search "登录页面的问题是怎么解决的？" --budget 150
show memory_search "备用钥匙放在哪里？" -n 1
show memory_search "why did we drop Redis?" --budget 80
show memory_search "上周三我做了什么"
show memory_get memory/2026-12-16.md --from 12 --lines 4
