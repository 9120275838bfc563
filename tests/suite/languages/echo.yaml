# What the Go and C SDKs' echo plugins must do.
cases:
  - name: every type comes back as it went in
    type: echo
    input:
      fields:
        - { name: Текст, format: "a \"mask\", {kept}\t" }
        - { name: number, type: number }
        - { name: integer, type: integer }
        - { name: free, type: bignumber }
        - { name: scaled, type: bignumber, precision: 2 }
        - { name: whole, type: bignumber, precision: 0 }
        - { name: date, type: date }
        - { name: wall, type: timestamp }
        - { name: instant, type: timestamp, zone: Asia/Shanghai }
        - { name: flag, type: boolean }
        - { name: bytes, type: binary }
      rows: &edges
        - ["", "-0.1", "-9223372036854775808", "1.50", "-0.01", "0", 0001-01-01, "0001-01-01T00:00:00", "1970-01-01T00:00:00Z", true, "AA=="]
        - [null, null, null, null, null, null, null, null, null, null, null]
        - [华东 🫖, "5e-324", "9223372036854775807", "-99999999999999999999999999999999999999.1", "-92233720368547758.08", "-7", 9999-12-31, "9999-12-31T23:59:59.999999", "2024-01-01T12:00:00+08:00", false, "//79"]
    output: { rows: *edges }

  - name: emits several rows for one, and drops a field
    type: echo
    config: { times: 2, drop: [b] }
    input: { fields: [{ name: a }, { name: b }], rows: [[x, y], [null, z]] }
    output: { fields: [{ name: a }], rows: [[x], [x], [null], [null]] }

  - name: drops rows
    type: echo
    config: { times: 0 }
    input: { fields: [{ name: a }], rows: [[x]] }
    output: { rows: [] }

  - name: emits held rows at the end, and matches names without regard to case
    type: echo-reverse
    config: { field: ÉTÉ }
    input: { fields: [{ name: id }, { name: été }], rows: [[1, a], [2, null], [3, c]] }
    output: { rows: [[c], [a]] }
    rejects: [{ message: null cannot be held }]

  - name: names the field that is of another type
    type: echo-reverse
    config: { field: id }
    input: { fields: [{ name: id, type: integer }], rows: [] }
    error: "`id` is of type integer, not string"

  - name: rejects what a field cannot hold, and carries the rest
    type: echo-fit
    input:
      fields: [{ name: id }, { name: decimal }, { name: text, type: binary }, { name: day, type: integer }]
      rows:
        - [a, "007.5", 5Y2O5Lic, -719162]
        - [b, "1.005", YQ==, 0]
        - [c, "1000", YQ==, 0]
        - [d, "1e3", YQ==, 0]
        - [e, "1", YWJj, 0]
        - [f, "1", /w==, 0]
        - [g, "1", 7aCA, 0]
        - [h, "1", YQ==, 2932897]
        - [i, "-0.000", null, 2932896]
        - [j, "-999.990", YQ==, null]
    output:
      rows: [[a, "7.50", 华东, 0001-01-01], [i, "0.00", null, 9999-12-31], [j, "-999.99", a, null]]
    rejects:
      - { field: decimal, code: overflow, message: more than 2 digits after }
      - { field: decimal, code: overflow, message: more than 3 digits before }
      - { field: decimal, message: not a plain decimal }
      - { field: text, code: overflow, message: over 2 characters }
      - { field: text, message: not valid UTF-8 }
      - { field: text, message: not valid UTF-8 }
      - { field: day, code: overflow, message: outside years 1 to 9999 }
