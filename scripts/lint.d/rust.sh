git ls-files -z '*.rs' | xargs -0 rustfmt --check --edition 2024
cargo clippy --release --locked --workspace --all-targets -- -D warnings
(cd plugins && cargo clippy --locked --workspace --all-targets -- -D warnings)

# Projects that stand outside the workspaces find the SDK in `.samovar`, as a user's do.
copies=$(mktemp -d)
trap 'rm -rf "$copies"' EXIT
for manifest in sdk/rust/template/Cargo.toml examples/plugins/*/Cargo.toml; do
  copy=$(mktemp -d "$copies/XXXXXX")
  mkdir -p "$copy/.samovar/sdk/rust"
  cp -R "$(dirname "$manifest")"/{Cargo.toml,src} "$copy"
  cp -R wit "$copy/.samovar"
  cp -R sdk/rust/{rows,sdk} "$copy/.samovar/sdk/rust"
  cargo clippy --quiet --manifest-path "$copy/Cargo.toml" --target-dir plugins/target -- -D warnings
done
