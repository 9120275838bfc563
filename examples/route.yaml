# Sends large orders to a file of their own, and logs the others.
name: route
parameters:
  large: { default: 50, description: The least total of a large order }
steps:
  - name: read
    type: csv-input
    config:
      path: orders.csv
      fields:
        - { name: quantity, type: integer }
        - { name: price, type: bignumber, precision: 2 }
    connections: [route]
  - name: route
    type: switch
    config:
      cases:
        - { when: "quantity * price >= ${large}", output: large }
    connections:
      - { from: large, to: trim }
      - { from: default, to: others }
  - name: trim
    type: select
    config:
      keep: [order_id, sku, quantity]
      rename: { sku: product }
    connections: [write]
  - name: write
    type: csv-output
    config: { path: out/large.csv }
  - name: others
    type: log
    config: { fields: [order_id, status] }
