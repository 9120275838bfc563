cases:
  - name: splits by a condition
    type: filter
    config: { where: n > 1 }
    input: &numbers
      fields: [{ name: n, type: integer }, { name: text }]
      rows: [[1, "10"], [2, x], [null, null]]
    output: { rows: [[2, x]] }
    outputs:
      "false": { rows: [[1, "10"], [null, null]] }

  - name: adds a field and rejects a division by zero
    type: calculate
    config: { fields: [{ name: rest, expression: 7 % (n - 1) }] }
    input: *numbers
    output: { rows: [[2, x, 0], [null, null, null]] }
    rejects: [{ field: rest, message: zero }]

  - name: renames and retypes
    type: select
    config: { keep: [text], rename: { text: amount }, retype: [{ name: text, type: integer }] }
    input: *numbers
    output:
      fields: [{ name: amount, type: integer }]
      rows: [[10], [null]]
    rejects: [{ message: x }]

  - name: routes by the first true case
    type: switch
    config: { cases: [{ when: n = 2, output: two }] }
    input: *numbers
    outputs:
      two: { rows: [[2, x]] }
      default: { rows: [[1, "10"], [null, null]] }

  - name: repeats its rows
    type: generate
    config: { fields: [{ name: day, type: date }], rows: [[2024-02-29], [null]], repeat: 2 }
    output: { rows: [[2024-02-29], [null], [2024-02-29], [null]] }

  - name: passes every row on
    type: log
    config: { limit: 1, message: seen }
    input: *numbers
    output: { rows: [[1, "10"], [2, x], [null, null]] }

  - name: takes every row
    type: discard
    input: *numbers
