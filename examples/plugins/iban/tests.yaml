cases:
  - name: tidies good numbers and rejects bad ones
    type: iban
    config: { field: account }
    input:
      fields: [{ name: account }]
      rows:
        - [GB82 WEST 1234 5698 7654 32]
        - ["IBAN: de89\u00a03704-0044-0532-0130-00"]
        - [NO9386011117947]
        - [" "]
        - [null]
        - [GB82 WEST 1234 5698 7654 23]
        - [GB82]
        - [GB82 WEST 1234 5698 7654 32 1234 5698 7654 32]
    output:
      fields: [{ name: account }, { name: country }]
      rows:
        - [GB82WEST12345698765432, GB]
        - [DE89370400440532013000, DE]
        - [NO9386011117947, "NO"]
        - [null, null]
        - [null, null]
    rejects:
      - { field: account, message: check digits do not match }
      - { field: account, message: expected a country code }
      - { field: account, message: expected a country code }

  - name: accepts only some countries
    type: iban
    config: { field: account, countries: [de, fr], country_field: land }
    input: { fields: [{ name: account }], rows: [[DE89370400440532013000], [GB82WEST12345698765432]] }
    output: { fields: [{ name: account }, { name: land }], rows: [[DE89370400440532013000, DE]] }
    rejects:
      - { message: GB is not among }
