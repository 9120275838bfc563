cases:
  - name: reads typed columns and rejects a bad value
    type: csv-input
    config: { path: in.csv, separator: ",", skip_lines: 0, fields: [{ name: n, type: integer }] }
    files: { in.csv: "n,text\n1,\"a\nb\"\nx,c\n,\"\"\n" }
    output:
      rows: [[1, "a\nb"], [null, ""]]
    rejects: [{ field: n, message: '"x"' }]

  - name: quotes only where needed
    type: csv-output
    config: { path: out.csv, separator: "," }
    input:
      fields: [{ name: n, type: integer }, { name: text }]
      rows: [[1, "a,b"], [2, ""], [3, null]]
    written: { out.csv: "n,text\n1,\"a,b\"\n2,\"\"\n3,\n" }
