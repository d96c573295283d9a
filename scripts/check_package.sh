#!/usr/bin/env bash
# Installs samefirm in a clean environment outside the checkout, from a built wheel and then from git, and runs all
# three jobs there with the shipped model. The git install sees only what is committed.
#
# usage: scripts/check_package.sh [PYTHON]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"${1:-python3}" -m venv "$work/env"
cd "$work"
unset PYTHONPATH
PATH=$work/env/bin:$PATH

run_the_three_jobs() {
    samefirm link "$root/examples/ours.csv" "$root/examples/theirs.csv" --out "$1/link"
    grep -q '^V001,theirs,1,.*,match,' "$1/link/links.csv"
    samefirm dedupe "$root/examples/ours.csv" "$root/examples/theirs.csv" --out "$1/dedupe"
    test "$(wc -l <"$1/dedupe/companies.csv")" -lt "$(wc -l <"$1/dedupe/crosswalk.csv")"
    samefirm store ingest "$1/firms.db" "$root/examples/ours.csv"
    samefirm store export "$1/firms.db" --out "$1/store"
    grep -q Brindle "$1/store/companies.csv"
}

pip wheel -q --no-deps --wheel-dir dist "$root"
pip install -q --no-compile dist/samefirm-*.whl
run_the_three_jobs wheel

pip install -q --force-reinstall --no-deps "git+file://$root"
run_the_three_jobs git
echo "The wheel and the git install both work."
