cases:
  - name: adds the domain
    type: my-plugin
    config: { field: email }
    input:
      fields: [{ name: id, type: integer }, { name: email }]
      rows:
        - [1, ada@Example.com]
        - [2, null]
        - [3, nobody]
    output:
      rows:
        - [1, ada@Example.com, example.com]
        - [2, null, null]
    rejects:
      - { field: email, message: has no @ }

  - name: needs a field that exists
    type: my-plugin
    config: { field: mail }
    input: { fields: [{ name: email }], rows: [] }
    error: mail

  - name: reads a row for each line
    type: my-plugin-input
    config: { path: in.txt }
    files: { in.txt: "one\r\n\n三" }
    output:
      fields: [{ name: number, type: integer }, { name: line }]
      rows: [[1, one], [2, ""], [3, 三]]

  - name: writes a line for each row
    type: my-plugin-output
    config: { path: out.txt, field: word }
    input:
      fields: [{ name: word }]
      rows: [[one], [null], [三]]
    written: { out.txt: "one\n\n三\n" }
