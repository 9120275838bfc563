cases:
  - name: an integer that is not exact or does not fit is rejected
    type: evaluate
    config: { target: { type: integer }, rows: ["[1]", "[1.5]", "[2 ** 53]", "[2n ** 63n]", "[-(2n ** 63n)]"] }
    output: { rows: [[1], ["-9223372036854775808"]] }
    rejects: [{ code: bad-value }, { code: bad-value }, { code: overflow }]

  - name: a bignumber is never rounded
    type: evaluate
    config:
      target: { type: bignumber, precision: 2 }
      rows: ["['1.005']", "['1e3']", "['-0.000']", "['007.5']", "[10n ** 30n]"]
    output: { rows: [["0.00"], ["7.50"], ["1000000000000000000000000000000.00"]] }
    rejects: [{ message: more than 2 digits after the point }, { message: not a plain decimal }]

  - name: half a character is rejected
    type: evaluate
    config: { target: { type: string }, rows: ["['😀'[0]]", "['😀']"] }
    output: { rows: [[😀]] }
    rejects: [{ message: not valid Unicode }]

  - name: a date must exist
    type: evaluate
    config: { target: { type: date }, rows: ["['2023-02-29']", "['0000-12-31']", "['1/2/2024']", "['2024-02-29']"] }
    output: { rows: [[2024-02-29]] }
    rejects: [{ field: value }, { field: value }, { field: value }]

  - name: an instant needs an offset, and stays within the years
    type: evaluate
    config:
      target: { type: timestamp, zone: UTC }
      rows:
        - "['2024-01-01T12:00']"
        - "['0001-01-01T00:00+01:00']"
        - "['2024-01-01T12:00:00.0000001Z']"
        - "[new Date(NaN)]"
        - "['2024-01-01 12:00:00.5+08:00']"
        - "[new Date(-1)]"
    output: { rows: [["2024-01-01T04:00:00.5Z"], ["1969-12-31T23:59:59.999Z"]] }
    rejects: [{ message: with an offset }, { field: value }, { field: value }, { code: overflow }]

  - name: a number is no bignumber
    type: evaluate
    config: { target: { type: bignumber }, rows: ["[0.1]"] }
    error: the bignumber field `value` takes decimal text, a bigint or null, but was given the number 0.1

  - name: undefined is not null
    type: evaluate
    config: { target: { type: string }, rows: ["[undefined]"] }
    error: was given undefined

  - name: a Date is no wall-clock time
    type: evaluate
    config: { target: { type: timestamp }, rows: ["[new Date(0)]"] }
    error: a Date if it has a zone

  - name: a row is an array
    type: evaluate
    config: { target: { type: string }, rows: ["({ value: 'a' })"] }
    error: 'a row must be an array with a value for each produced field (`value`), but the step emitted {"value":"a"}'

  - name: a promise is refused
    type: evaluate
    config: { target: { type: string }, rows: ["Promise.resolve(['a'])"] }
    error: a step cannot be async

  - name: an uncaught error says where it was thrown
    type: evaluate
    config: { target: { type: string }, rows: ["missing"] }
    error: "ReferenceError: missing is not defined\n  at plugin.ts:"
