// Reads web servers' access logs.

import { File, glob, option, reader, type Row, RowError, utf8 } from "samovar";

const FIELDS = [
  { name: "client", type: "string" },
  { name: "user", type: "string" },
  { name: "time", type: "timestamp", zone: "UTC" },
  { name: "method", type: "string" },
  { name: "path", type: "string" },
  { name: "query", type: "string" },
  { name: "status", type: "integer" },
  { name: "bytes", type: "integer" },
  { name: "referrer", type: "string" },
  { name: "agent", type: "string" },
] as const;

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const QUOTED = String.raw`"([^"\\]*(?:\\.[^"\\]*)*)"`;
const TIME = String.raw`\[(\d\d)/(${MONTHS.join("|")})/(\d{4}):(\d\d:\d\d:\d\d) ([+-]\d\d)(\d\d)\]`;
const LINE = new RegExp(
  String.raw`^(\S+) \S+ (.+?) ${TIME} ${QUOTED} (\d{3}) (\d+|-)(?: ${QUOTED} ${QUOTED})?(?: |$)`,
);
const REQUEST = /^([A-Z-]+) ([^ ?]*)(?:\?(\S*))?(?: HTTP\/[\d.]+)?$/;

/** Undoes the server's escapes. Bytes that are not UTF-8 stay escaped. */
function text(logged: string | undefined): string | null {
  if (logged === undefined || logged === "-") return null;
  if (!logged.includes("\\")) return logged;
  return logged.replace(/\\["\\]|(?:\\x[\da-f]{2})+/gi, (escaped) => {
    if (escaped.length === 2) return escaped[1];
    try {
      return utf8.decode(Uint8Array.fromHex(escaped.replace(/\\x/gi, "")));
    } catch {
      return escaped;
    }
  });
}

function parse(line: string): Row<typeof FIELDS> | undefined {
  const match = LINE.exec(line);
  if (!match) return undefined;
  const [, client, user, day, month, year, clock, hours, minutes, request, status, bytes, referrer, agent] =
    match;
  const time = `${year}-${String(MONTHS.indexOf(month) + 1).padStart(2, "0")}-${day}T${clock}${hours}:${minutes}`;
  // What a client sent need not be HTTP. It is then all in `path`.
  const [, method, path = request, query] = REQUEST.exec(request) ?? [];
  const size = bytes === "-" ? 0 : BigInt(bytes);
  return [
    client,
    text(user),
    time,
    text(method),
    text(path),
    text(query),
    BigInt(status),
    size,
    text(referrer),
    text(agent),
  ];
}

const accessLog = reader({
  description: `Reads Apache and nginx access logs, in the common or combined format.

Anything after the user agent is left out. A line of another shape is rejected.`,
  config: { path: option.readPath("A file, or a pattern such as `logs/*.log`.") },
  create: ({ path }, setup) =>
    setup.plan({
      produces: FIELDS,
      *rows() {
        for (const file of glob(path)) {
          using log = File.open(file);
          let line = 0;
          for (const raw of log.lines()) {
            line++;
            if (raw === "") continue;
            yield (
              parse(raw) ??
              new RowError("", "the line is not in the common or combined format", { file, line, raw })
            );
          }
        }
      },
    }),
});

export default { "access-log-input": accessLog };
