cases:
  - name: matches names as people type them
    type: fuzzy-match
    config: { field: supplier, reference: suppliers.txt, ignore: [Ltd, S.A.] }
    files: { suppliers.txt: "\uFEFFNorthwind Traders Ltd\r\n\r\nCafé Müller S.A.\r\nAcme\r\nAcme\r\n" }
    input:
      fields: [{ name: supplier }]
      rows: [["TRADERS, northwind"], [cafe muller sa], [Nortwind Traders], [acme ltd.], [Globex], [""], [null]]
    output:
      rows:
        - ["TRADERS, northwind", Northwind Traders Ltd, 1]
        - [cafe muller sa, Café Müller S.A., 1]
        - [Nortwind Traders, Northwind Traders Ltd, 0.97]
        - [acme ltd., Acme, 1]
        - [Globex, null, null]
        - ["", null, null]
        - [null, null, null]

  - name: does not guess between two names
    type: fuzzy-match
    config: { field: shop, reference: shops.txt }
    files: { shops.txt: "Harbour Store 1\nHarbour Store 2\n" }
    input: { fields: [{ name: shop }], rows: [[Harbour Store], [harbor store 2]] }
    output: { rows: [[harbor store 2, Harbour Store 2, 0.966]] }
    rejects: [{ field: shop, code: ambiguous }]

  - name: needs some names
    type: fuzzy-match
    config: { field: shop, reference: shops.txt }
    files: { shops.txt: "\n" }
    input: { fields: [{ name: shop }], rows: [[a]] }
    error: holds no names
