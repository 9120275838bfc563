# These write to the server at `--var url=...`, and then read what they wrote.
cases:
  - name: writes a hash for each row
    type: redis-output
    config: { url: "${url}", key: id, prefix: "product:" }
    input:
      fields: [{ name: id, type: integer }, { name: name }, { name: price, type: bignumber, precision: 2 }]
      rows:
        - [1, "tea\r\nFLUSHALL", 4.50]
        - [2, jam, 6.25]
        - [2, 果酱, null]
        - [null, spoon, 1.00]
    rejects:
      - { field: id, message: the key is null }

  - name: reads a row for each hash
    type: redis-input
    config:
      url: ${url}
      keys: "product:*"
      fields: [{ name: name }, { name: price, type: bignumber, precision: 2 }]
    output:
      rows:
        - ["product:1", "tea\r\nFLUSHALL", 4.50]
        - ["product:2", 果酱, null]

  - name: rejects a value of another type
    type: redis-input
    config: { url: "${url}", keys: "product:2", fields: [{ name: name, type: integer }] }
    rejects:
      - { field: name, message: 果酱 }
