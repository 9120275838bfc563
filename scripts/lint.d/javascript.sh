#!/bin/sh
# Lints and type-checks the JavaScript SDK, its template and the examples.
set -eu

packages="@eslint/js@10.0.1 eslint@10.17.0 prettier@3.10.3 typescript@6.0.3 typescript-eslint@8.79.0"
tools="${XDG_CACHE_HOME:-$HOME/.cache}/samovar/lint/javascript"
if [ "$(cat "$tools/installed" 2>/dev/null)" != "$packages" ]; then
  # shellcheck disable=SC2086
  npm install --ignore-scripts --no-audit --no-fund --loglevel=error --prefix "$tools" $packages
  echo "$packages" >"$tools/installed"
fi
PATH="$tools/node_modules/.bin:$PATH"

# The config's imports resolve from where it stands.
cp scripts/lint.d/eslint.config.mjs "$tools"
set -- "sdk/javascript/**/*.{js,mjs,ts}" "examples/plugins/*/*.{js,ts}" scripts/lint.d/eslint.config.mjs
tsc --project sdk/javascript
eslint --config "$tools/eslint.config.mjs" --max-warnings 0 "$@"
prettier --print-width 110 --log-level warn --check "$@"
