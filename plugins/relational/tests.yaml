cases:
  - name: sorts by two keys, with nulls last
    type: sort
    config: { by: [{ field: region, descending: true }, amount] }
    input: &sales
      fields: [{ name: region }, { name: month }, { name: amount, type: integer }]
      rows: [[north, jan, 4], [south, jan, null], [north, feb, 1], [null, jan, 2], [north, feb, 10]]
    output:
      rows: [[south, jan, null], [north, feb, 1], [north, jan, 4], [north, feb, 10], [null, jan, 2]]

  - name: totals each group, and builds on earlier totals
    type: group-by
    config:
      keys: [region]
      aggregates:
        - { name: sales, expression: count(*) }
        - { name: total, expression: "coalesce(sum(amount), 0)" }
        - { name: twice, expression: total * 2 }
        - { name: months, expression: "string_agg(distinct month, '+')" }
        - { name: mean, expression: avg(amount) }
    input: *sales
    output:
      fields:
        - { name: region }
        - { name: sales, type: integer }
        - { name: total, type: integer }
        - { name: twice, type: integer }
        - { name: months }
        - { name: mean, type: number }
      rows: [[north, 3, 15, 30, feb+jan, 5], [south, 1, 0, 0, jan, null], [null, 1, 2, 4, jan, 2]]

  - name: computes statistics
    type: group-by
    config:
      aggregates:
        - { name: median, expression: median(x) }
        - { name: inclusive, expression: "percentile_cont(x, 0.75)" }
        - { name: exclusive, expression: "percentile_exc(x, 0.75)" }
        - { name: nearest, expression: "percentile_disc(x, 0.75)" }
        - { name: spread, expression: "round(stddev_pop(x), 9)" }
        - { name: variance, expression: "round(variance(x), 3)" }
    input:
      fields: [{ name: x, type: integer }]
      rows: [[9], [2], [4], [4], [null], [4], [5], [5], [7]]
    output: { rows: [[4.5, 5.5, 6.5, 5, 2, 4.571]] }

  - name: gives one row for no rows and no keys
    type: group-by
    config: { aggregates: [{ name: rows, expression: count(*) }, { name: most, expression: max(x) }] }
    input: { fields: [{ name: x, type: integer }], rows: [] }
    output: { rows: [[0, null]] }

  - name: rejects a sum only if it ends too large for an integer
    type: group-by
    config: { keys: [key], aggregates: [{ name: total, expression: sum(x) }] }
    input:
      fields: [{ name: key }, { name: x, type: integer }]
      rows: [[a, 9223372036854775807], [b, 9223372036854775807], [a, 1], [b, 1], [a, -2]]
    output: { rows: [[a, 9223372036854775806]] }
    rejects: [{ field: total, code: overflow }]

  - name: rejects a row whose expression fails, unless a filter leaves it out
    type: group-by
    config:
      aggregates:
        - { name: a, expression: "sum(div(12, amount - 4))" }
        - { name: b, expression: "sum(div(9, amount - 1)) filter (where amount > 1)" }
    input: *sales
    output: { rows: [[-8, 10]] }
    rejects: [{ code: division-by-zero, message: row 1 }]

  - name: refuses a field that is neither a key nor aggregated
    type: group-by
    config: { keys: [region], aggregates: [{ name: when, expression: month }] }
    input: *sales
    error: first(month)

  - name: makes a column of each month
    type: pivot
    config:
      keys: [region]
      field: month
      aggregate: sum(amount)
      columns: [jan, feb, { value: feb, name: feb_sales, aggregate: count(*) }]
    input: *sales
    output: { rows: [[north, 4, 11, 2], [south, null, null, 0], [null, 2, null, 0]] }

  - name: keeps the other fields of a group's last row
    type: pivot
    config:
      keys: [id]
      field: year
      aggregate: last_value(score)
      columns: [2023, 2024]
      adjacent: true
      others: last
    input:
      fields: [{ name: note }, { name: id }, { name: year, type: integer }, { name: score }]
      rows: [[old, a, 2023, low], [new, a, 2024, high], [only, b, 2024, low], [again, a, 2023, mid]]
    output: { rows: [[new, a, low, high], [only, b, null, low], [again, a, mid, null]] }

  - name: ranks and totals within each group
    type: window
    config:
      keys: [region]
      order_by: [month]
      fields:
        - { name: rank, expression: rank() }
        - { name: dense, expression: dense_rank() }
        - { name: amount, expression: sum(amount), running: true }
    input: *sales
    output:
      rows:
        - [north, jan, 15, 3, 2]
        - [south, jan, null, 1, 1]
        - [north, feb, 1, 1, 1]
        - [null, jan, 2, 1, 1]
        - [north, feb, 11, 1, 1]

  - name: counts and sets aside duplicates
    type: unique
    config: { keys: [month], count: times }
    input: *sales
    output: { rows: [[north, jan, 4, 3], [north, feb, 1, 2]] }
    outputs:
      duplicates: { rows: [[south, jan, null], [null, jan, 2], [north, feb, 10]] }

  - name: adds values, with a default where nothing matches
    type: lookup
    config: { keys: [{ field: region, ignore_case: true }], values: [{ field: manager, default: nobody }] }
    input: *sales
    inputs:
      lookup: &managers
        fields: [{ name: region }, { name: manager }]
        rows: [[north, n1], [SOUTH, null], [north, n2], [null, n3]]
    output:
      rows:
        - [north, jan, 4, n1]
        - [south, jan, null, null]
        - [north, feb, 1, n1]
        - [null, jan, 2, nobody]
        - [north, feb, 10, n1]

  - name: rejects rows that match nothing, match twice or do not convert
    type: lookup
    config: { keys: [id], values: [name], convert_keys: true, missing: reject, duplicates: reject }
    input: { fields: [{ name: id }], rows: [["01"], ["2"], ["3"], [x]] }
    inputs:
      lookup: &names
        fields: [{ name: id, type: integer }, { name: name }]
        rows: [[1, one], [2, two], [2, deux]]
    output: { rows: [["01", one]] }
    rejects: [{ code: ambiguous }, { code: no-match, message: id = 3 }, { code: bad-value }]

  - name: drops rows that match nothing
    type: lookup
    config: { keys: [id], missing: drop }
    input: { fields: [{ name: id, type: number }], rows: [[1.5], [2]] }
    inputs: { lookup: *names }
    output: { rows: [[2]] }

  - name: refuses keys that could never match
    type: lookup
    config: { keys: [{ field: region, lookup: id }] }
    input: *sales
    inputs: { lookup: *names }
    error: string and integer

  - name: keeps the rows of both sides under one key field
    type: join
    config: { type: full, keys: [region] }
    inputs:
      left: &regions { fields: [{ name: region }], rows: [[north], [west]] }
      right: *managers
    output: { rows: [[north, n1], [north, n2], [west, null], [SOUTH, null], [null, n3]] }

  - name: pairs every row with every other
    type: join
    config: { type: cross }
    inputs: { left: *regions, right: *regions }
    output:
      fields: [{ name: region }, { name: region_1 }]
      rows: [[north, north], [north, west], [west, north], [west, west]]

  - name: marks what changed
    type: diff
    config: { keys: [id], also: [{ from: old, field: name, name: was }] }
    inputs:
      old: *names
      new:
        fields: [{ name: id, type: integer }, { name: name }]
        rows: [[2, two], [1, uno], [0, zero]]
    output:
      rows: [[0, zero, new, null], [1, uno, changed, one], [2, two, identical, two], [2, deux, deleted, deux]]

  - name: weaves two inputs
    type: merge
    config: { inputs: [a, b], by: [id] }
    inputs:
      a: *names
      b: { fields: [{ name: name }, { name: id, type: integer }], rows: [[uno, 1], [tres, 3]] }
    output: { rows: [[1, one], [1, uno], [2, two], [2, deux], [3, tres]] }

  - name: fails on an input that is out of order
    type: merge
    config: { inputs: [a], by: [name] }
    inputs: { a: *names }
    error: row 3 of `a`
