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
"$samovar" serve --data data --grace 0s --rate 100000 2>server.log &
server=$!
trap 'kill $server; wait; rm -rf "$work"' EXIT
until curl -sf --noproxy '*' http://127.0.0.1:8080/healthz >/dev/null; do sleep 0.1; done

# Real things to aim at, or nearly every request would end at a 404.
mkdir seed
echo 'steps: [{ name: a, type: generate, config: { fields: [{ name: n }], rows: [[1]] } }]' >seed/seed.yaml
echo 'seed: { url: "http://127.0.0.1:1", token: secret }' >seed/connections.yaml
echo 'seed: { pipeline: seed, cron: "@yearly" }' >seed/schedules.yaml
"$samovar" remote push seed
run=$("$samovar" remote run seed)

fuzz() {
  NO_PROXY=127.0.0.1 schemathesis run http://127.0.0.1:8080/api/openapi.json \
    --header "Authorization: Bearer $SAMOVAR_TOKEN" --seed 1 \
    --checks not_a_server_error,content_type_conformance,response_schema_conformance "$@"
}

# First with generated bodies for those things, and then with generated names too.
printf '[parameters]\n"path.project" = "default"\n"path.id" = "%s"\n' "$run" >with-names.toml
{ cat with-names.toml && echo '"path.name" = "seed"'; } >schemathesis.toml
fuzz --header 'If-Match: *' --exclude-method DELETE "$@"
mv with-names.toml schemathesis.toml
fuzz "$@"
! grep panicked server.log
