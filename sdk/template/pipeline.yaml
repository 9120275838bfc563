name: domains
plugins: [plugin.wasm]
steps:
  - name: read
    type: my-plugin-input
    config: { path: emails.txt }
    connections: [find]
  - name: find
    type: my-plugin
    config: { field: line }
    connections: [write]
  - name: write
    type: my-plugin-output
    config: { path: domains.txt, field: domain }
