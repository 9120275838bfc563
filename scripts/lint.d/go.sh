#!/bin/sh
# Checks the format of the Go SDK and its plugins, and vets them.
set -eu
unformatted=$(git ls-files -z '*.go' | xargs -0 gofmt -l)
[ -z "$unformatted" ] || { echo "run gofmt -w on: $unformatted" >&2; exit 1; }
# A plugin's go.mod finds the SDK where `samovar plugin build` puts it, so vet a copy that looks here.
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
export GOOS=wasip1 GOARCH=wasm
go vet -C sdk/go -trimpath ./...
for module in $(git ls-files '*/go.mod' ':!sdk/go/go.mod'); do
    go mod edit -replace "samovar=$PWD/sdk/go" -print "$module" > "$scratch/go.mod"
    go vet -C "$(dirname "$module")" -trimpath -modfile "$scratch/go.mod" ./...
done
