#!/bin/sh
# Lints and type-checks the Python SDK, its template and the examples.
set -eu

tools=$(scripts/python-tools python componentize-py==0.25.1 mypy==2.5.0 ruff==0.17.8)

"$tools/bin/ruff" check --quiet
"$tools/bin/ruff" format --quiet --check

rm -rf "$tools/bindings"
"$tools/bin/componentize-py" --quiet --wit-path wit --world plugin \
  --export-interface-name samovar:plugin/step@1.0.0=samovar_step \
  --export-interface-name samovar:plugin/data-connector@1.0.0=samovar_connector \
  bindings "$tools/bindings"

check_types() {
  MYPYPATH="sdk/python:$tools/bindings" "$tools/bin/mypy" --strict --python-version 3.14 \
    --follow-imports silent --cache-dir "$tools/mypy" --no-error-summary "$@"
}
check_types sdk/python/samovar sdk/python/exports sdk/python/template
for example in examples/plugins/*/plugin.py; do
  check_types "$(dirname "$example")"
done
