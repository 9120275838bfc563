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

  - name: changes each string, and places and drops fields
    type: calculate
    config:
      each: [{ type: string, expression: "coalesce(value, '?')" }]
      fields:
        - { name: twice, expression: n * 2, temporary: true }
        - { name: text, expression: twice + 1, new: true, before: n }
      drop: [n]
    input: *numbers
    output:
      fields: [{ name: text_1, type: integer }, { name: text }]
      rows: [[3, "10"], [5, x], [null, "?"]]

  - name: puts the listed fields first
    type: select
    config: { keep: [text], others: follow, rename: { absent: other }, if_present: true }
    input: *numbers
    output: { rows: [["10", 1], [x, 2], [null, null]] }

  - name: passes the rows that it allows
    type: abort
    config: { allow: 3 }
    input: *numbers
    output: &same { rows: [[1, "10"], [2, x], [null, null]] }

  - name: fails past them
    type: abort
    config: { allow: 2, message: too many }
    input: *numbers
    error: "aborted at row 3: too many"

  - name: emits the tail last
    type: append-rows
    inputs:
      tail: { fields: [{ name: n, type: integer }, { name: text }], rows: [[9, z]] }
    input: *numbers
    output: { rows: [[1, "10"], [2, x], [null, null], [9, z]] }

  - name: passes rows after their pause
    type: delay
    config: { milliseconds: 0 }
    input: *numbers
    output: *same

  - name: emits nothing if rows arrive
    type: if-empty
    input: *numbers
    output: { rows: [] }

  - name: emits a row of nulls if none do
    type: if-empty
    input: { fields: [{ name: n, type: integer }], rows: [] }
    output: { rows: [[null]] }

  - name: repeats each row
    type: repeat-rows
    config: { times: 2, number: copy }
    input: *numbers
    output: { rows: [[1, "10", 1], [1, "10", 2], [2, x, 1], [2, x, 2], [null, null, 1], [null, null, 2]] }

  - name: starts again past its limit and at a change
    type: sequence
    config: { field: number, start: 10, increment: 5, until: 15, restart_on: [key] }
    input: { fields: [{ name: key }], rows: [[a], [a], [a], [null], [null]] }
    output: { rows: [[a, 10], [a, 15], [a, 10], [null, 10], [null, 15]] }

  - name: keeps empty parts
    type: split-rows
    config: { field: tags, separator: ", *", regex: true, into: tag, number: at }
    input: { fields: [{ name: tags }], rows: [["é, b,"], [null]] }
    output: { rows: [["é, b,", é, 1], ["é, b,", b, 2], ["é, b,", "", 3], [null, null, 1]] }

  - name: makes a row for each label
    type: unpivot
    config:
      label: quarter
      values: [sales, returns]
      rows: [{ label: Q1, fields: [s1, r1] }, { label: Q2, fields: [s2, null] }]
    input:
      fields: [{ name: s1, type: integer }, { name: shop }, { name: r1 }, { name: s2, type: integer }]
      rows: [[5, north, none, 7]]
    output: { rows: [[north, Q1, 5, none], [north, Q2, 7, null]] }

  - name: rejects a row for each rule that it breaks
    type: validate
    config:
      report: each
      rules:
        - { check: n < 2, field: n, code: too-large }
        - { check: text is not null, message: it needs a text }
    input: *numbers
    output: { rows: [[1, "10"]] }
    rejects: [{ field: n, code: too-large }, { code: too-large }, { code: invalid, message: it needs a text }]

  - name: drops the rows that it waits for
    type: wait
    input: *numbers
    inputs:
      other: { fields: [{ name: any }], rows: [[a], [b]] }
    output: *same

  - name: adds and orders fields
    type: align
    input: *numbers
    inputs:
      like: { fields: [{ name: day, type: date }, { name: text }], rows: [[2024-01-31, a]] }
    output: { rows: [[null, "10", 1], [null, x, 2], [null, null, null]] }

  - name: states its fields
    type: random
    config: { fields: [{ name: id, value: uuid }, { name: share, value: number }] }
    input: { fields: [], rows: [] }
    output: { fields: [{ name: id }, { name: share, type: number }], rows: [] }
