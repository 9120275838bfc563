cases:
  - name: an integer that does not fit is rejected
    type: evaluate
    config: { target: { type: integer }, rows_of: ["1,", "2**63,", "RowError('value', 'no', line=3)", "-2**63,"] }
    output: { rows: [[1], ["-9223372036854775808"]] }
    rejects: [{ field: value }, { field: value }]

  - name: a number takes an int only if it is exact
    type: evaluate
    config: { target: { type: number }, rows_of: ["2**53 + 1,", "10**400,", "3,"] }
    output: { rows: [[3]] }
    rejects: [{ code: overflow }, { code: overflow }]

  - name: a bignumber is never rounded
    type: evaluate
    config:
      target: { type: bignumber, precision: 2 }
      rows_of: ["Decimal('1.005'),", "Decimal('NaN'),", "Decimal('-0.000'),", "Decimal('1e37') + 1,", "7,"]
    output: { rows: [["0.00"], ["10000000000000000000000000000000000001.00"], ["7.00"]] }
    rejects: [{ message: more than 2 digits after the point }, { message: not a finite number }]

  - name: half a character is rejected
    type: evaluate
    config: { target: { type: string }, rows_of: ["chr(0xd800),", "b'\\x80'.decode('cp1252'),"] }
    output: { rows: [[€]] }
    rejects: [{ message: not valid Unicode }]

  - name: an instant stays within the years
    type: evaluate
    config:
      target: { type: timestamp, zone: UTC }
      rows_of: ["datetime.fromisoformat('0001-01-01T00:00+01'),", "datetime.strptime('2024 +0100', '%Y %z'),"]
    output: { rows: [["2023-12-31T23:00:00Z"]] }
    rejects: [{ code: overflow }]

  - name: a float is no bignumber
    type: evaluate
    config: { target: { type: bignumber }, rows_of: ["0.1,"] }
    error: the bignumber field `value` takes Decimal or None, but was given the float 0.1

  - name: a bool is no integer
    type: evaluate
    config: { target: { type: integer }, rows_of: ["True,"] }
    error: was given the bool True

  - name: a datetime is no date
    type: evaluate
    config: { target: { type: date }, rows_of: ["datetime(2024, 1, 1, 12),"] }
    error: was given the datetime

  - name: an instant is no wall-clock time
    type: evaluate
    config: { target: { type: timestamp }, rows_of: ["datetime.now(UTC),"] }
    error: has no zone, so it takes naive datetimes

  - name: a row is a tuple
    type: evaluate
    config: { target: { type: string }, rows_of: ["'a'"] }
    error: a row must be a tuple with a value for each produced field (`value`), but the step emitted 'a'

  - name: a row has no spare value
    type: evaluate
    config: { target: { type: string }, rows_of: ["'a',", "'a', 'b'"] }
    error: the step emitted ('a', 'b')

  - name: an uncaught error says where it was raised
    type: evaluate
    config: { target: { type: number }, rows_of: ["1 / 0"] }
    error: "ZeroDivisionError: division by zero\n  at plugin.py:"
