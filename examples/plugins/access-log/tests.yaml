cases:
  - name: reads the common and combined formats
    type: access-log-input
    config: { path: "*.log" }
    files:
      a.log: |
        203.0.113.9 - ada [10/Oct/2024:13:55:36 -0700] "GET /shop?q=tea HTTP/1.1" 200 2326 "https://example.com/" "Mozilla/5.0 \"x\""

        2001:db8::1 - - [01/Jan/2025:00:30:00 +0100] "HEAD /caf\xC3\xA9 HTTP/2.0" 304 -
      b.log: |
        a stray line
        203.0.113.7 - - [02/Jan/2025:09:00:00 +0000] "\x16\x03\xFF" 400 157 "-" "-" "198.51.100.1"
    output:
      rows:
        - [203.0.113.9, ada, "2024-10-10T20:55:36Z", GET, /shop, q=tea, 200, 2326, "https://example.com/", 'Mozilla/5.0 "x"']
        - ["2001:db8::1", null, "2024-12-31T23:30:00Z", HEAD, /café, null, 304, 0, null, null]
        - [203.0.113.7, null, "2025-01-02T09:00:00Z", null, '\x16\x03\xFF', null, 400, 157, null, null]
    rejects: [{ message: not in the common or combined format }]

  - name: reads a log that was saved on Windows
    type: access-log-input
    config: { path: a.log }
    files: { a.log: "\uFEFF::1 - - [01/Jan/2025:00:30:00 +0000] \"GET / HTTP/1.1\" 200 7\r\n" }
    output: { rows: [["::1", null, "2025-01-01T00:30:00Z", GET, /, null, 200, 7, null, null]] }
