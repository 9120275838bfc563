#!/bin/sh
# Sends generated requests to every route, and fails on a 5xx or an answer that its schema does not allow.
# Needs Linux, `ip`, curl and `pip install schemathesis`. Arguments go to `schemathesis run`.
set -eu

# With only loopback, no generated webhook or connection can lead anywhere.
if [ -z "${ISOLATED-}" ]; then
    ISOLATED=1 exec unshare --map-root-user --net "$0" "$@"
fi
ip link set lo up

samovar=$(realpath "$(dirname "$0")/../../target/release/samovar")
work=$(mktemp -d)
cd "$work"
export SAMOVAR_ADMIN_TOKEN=fuzz SAMOVAR_TOKEN=fuzz
"$samovar" serve --data data --grace 0s 2>server.log &
server=$!
trap 'kill $server; wait; rm -rf "$work"' EXIT
until curl -sf --noproxy '*' http://127.0.0.1:8080/healthz >/dev/null; do sleep 0.1; done

# Real things to aim at, or nearly every request would end at a 404.
mkdir seed
echo 'steps: [{ name: a, type: generate, config: { fields: [{ name: n }], rows: [[1]] } }]' >seed/seed.yaml
"$samovar" remote push seed
run=$("$samovar" remote run seed)
cat >schemathesis.toml <<END
[parameters]
"path.project" = "default"
"path.id" = "$run"

[[operations]]
include-path-regex = "/pipelines/.name./"
parameters = { "path.project" = "default", "path.name" = "seed" }

[[operations]]
include-path = "/api/projects/{project}"
include-method = "DELETE"
parameters = { "path.project" = "other" }
END

NO_PROXY=127.0.0.1 schemathesis run http://127.0.0.1:8080/api/openapi.json \
    --header "Authorization: Bearer $SAMOVAR_TOKEN" --seed 1 \
    --checks not_a_server_error,content_type_conformance,response_schema_conformance "$@"
! grep -E 'panicked|failed: ' server.log | grep -v webhook
