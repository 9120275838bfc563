# What the Python and JavaScript SDKs' echo guests must both do.
cases:
  - name: every type comes back as it went in
    type: echo
    input: &edges
      fields:
        - { name: text }
        - { name: number, type: number }
        - { name: integer, type: integer }
        - { name: money, type: bignumber, precision: 2 }
        - { name: wide, type: bignumber, precision: 2, length: 40 }
        - { name: free, type: bignumber }
        - { name: day, type: date }
        - { name: wall, type: timestamp }
        - { name: instant, type: timestamp, zone: UTC }
        - { name: flag, type: boolean }
        - { name: bytes, type: binary }
      rows:
        - ["", "5e-324", "-9223372036854775808", "-0.05", "0.00", "-0.000000000000000000000000000000001",
           0001-01-01, 0001-01-01 00:00:00, "0001-01-01T00:00:00Z", false, ""]
        - [null, null, null, null, null, null, null, null, null, null, null]
        - ["é三😀%41\0", "1.7976931348623157e308", "9223372036854775807", "92233720368547758.07",
           "99999999999999999999999999999999999999.99", "1000000000000000000000000000000000",
           9999-12-31, 9999-12-31 23:59:59.999999, "9999-12-31T23:59:59.999999Z", true, AP+A]
        - [plain, "-0.1", "9007199254740993", "0.00", "-1.50", "1.50",
           1969-12-31, 1969-12-31 23:59:59.000001, "2024-02-29T12:00:00+08:00", true, YQ==]
    output: *edges

  - name: held rows come out at the end
    type: reverse
    input: { fields: [{ name: id, type: integer }, { name: word }], rows: [[1, a], [2, null], [3, ""]] }
    output: { rows: [[3, ""], [2, null], [1, a]] }

  - name: a row becomes none, several or a reject, with fields replaced, dropped and carried
    type: split
    config: { field: TAGS, drop: [secret] }
    input:
      fields: [{ name: secret }, { name: tags }, { name: id, type: integer }]
      rows: [[x, "a,b", 1], [x, null, 2], [x, "c,overlong,d", 3], [x, "!", 4], [x, e, 5]]
    output:
      fields: [{ name: tags }, { name: id, type: integer }, { name: count, type: integer }]
      rows: [[a, 1, 1], [b, 1, 2], [c, 3, 3], [d, 3, 5], [e, 5, 6]]
    rejects:
      - { field: tags, code: overflow, message: '"overlong" is over 4 characters' }
      - { field: tags, code: shouting }

  - name: options take their defaults, and a field must be of the type asked for
    type: split
    config: { field: id }
    input: { fields: [{ name: id, type: integer }], rows: [] }
    error: the field `id` is of type integer, not string

  - name: a file that nobody closed is written whole
    type: append
    config: { path: out.txt }
    files: { out.txt: "old\n" }
    input: { fields: [{ name: word }], rows: [[é], [null], [b]] }
    written: { out.txt: "old\né\nb\n" }
    rejects: [{ field: word, message: is null }]
