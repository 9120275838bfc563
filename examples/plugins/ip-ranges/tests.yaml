cases:
  - name: takes the narrowest range
    type: ip-ranges
    config:
      field: ip
      ranges:
        - { cidr: 10.0.0.0/8, tag: private }
        - { cidr: 10.1.2.0/24, tag: office }
        - { cidr: "2001:db8::/48", tag: lab }
    input:
      fields: [{ name: ip }]
      rows: [[10.1.2.3], [" 10.9.9.9:443"], ["::ffff:10.1.2.3"], ["[2001:DB8::1]:80"], [192.0.2.1], [null], [10.1.2]]
    output:
      fields: [{ name: ip }, { name: tag }]
      rows:
        - [10.1.2.3, office]
        - [" 10.9.9.9:443", private]
        - ["::ffff:10.1.2.3", office]
        - ["[2001:DB8::1]:80", lab]
        - [192.0.2.1, null]
        - [null, null]
    rejects:
      - { field: ip, message: is not an IP address }

  - name: has a tag for the rest
    type: ip-ranges
    config: { field: ip, ranges: [{ cidr: 10.0.0.0/8, tag: private }], output: network, otherwise: public }
    input: { fields: [{ name: ip }], rows: [[192.0.2.1]] }
    output: { fields: [{ name: ip }, { name: network }], rows: [[192.0.2.1, public]] }

  - name: refuses a range that is none
    type: ip-ranges
    config: { field: ip, ranges: [{ cidr: 10.0.0.0/33, tag: a }] }
    input: { fields: [{ name: ip }], rows: [] }
    error: 10.0.0.0/33

  - name: refuses two tags for one range
    type: ip-ranges
    config: { field: ip, ranges: [{ cidr: 10.0.0.0/8, tag: a }, { cidr: 10.0.0.1/8, tag: b }] }
    input: { fields: [{ name: ip }], rows: [] }
    error: already tagged "a"
