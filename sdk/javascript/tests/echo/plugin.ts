// Steps that use all of the SDK.

import * as samovar from "samovar";
import { File, option, reader, type Row, RowError, transform, utf8, writer } from "samovar";

const echo = transform({
  description: "Reads and produces every field.",
  config: {},
  create: (_, setup) =>
    setup.plan({ reads: setup.fields, produces: setup.fields, stateless: true, row: (...values) => values }),
});

const reverse = transform({
  description: "Holds every row.",
  config: {},
  create(_, setup) {
    const held: Row[] = [];
    return setup.plan({
      reads: setup.fields,
      produces: setup.fields,
      holdsRows: true,
      row(...values) {
        held.push(values);
      },
      end: () => held.reverse(),
    });
  },
});

const split = transform({
  description: "Emits a row for each tag.",
  config: {
    field: option.string(),
    drop: option.list(option.string()).default([]),
    separator: option.oneOf([",", ";"]).default(","),
  },
  create({ field, drop, separator }, setup) {
    let count = 0;
    return setup.plan({
      reads: [setup.field(field, "/field", "string")],
      produces: [
        { name: "count", type: "integer" },
        { name: "tags", type: "string", length: 4 },
      ],
      drops: drop.map((name) => setup.field(name, "/drop")),
      *row(tags) {
        if (tags === "!") throw new RowError("tags", "too loud", { code: "shouting" });
        for (const tag of tags?.split(separator) ?? []) yield [++count, tag];
      },
    });
  },
});

const append = writer({
  description: "Adds the first field's values to a file.",
  config: { path: option.writePath() },
  create({ path }, setup) {
    let file: File;
    return setup.plan({
      reads: setup.fields.slice(0, 1),
      start() {
        file = File.append(path);
      },
      row(word) {
        if (word === null) throw new RowError("word", "it is null");
        file.write(`${String(word)}\n`);
      },
    });
  },
});

const slow = transform({
  description: "Takes 10 ms over each row, and drops it.",
  config: {},
  create: (_, setup) =>
    setup.plan({
      reads: [],
      produces: [],
      row() {
        for (const until = Date.now() + 10; Date.now() < until;);
      },
    }),
});

const reach = reader({
  description: "A row for each thing that the host offers.",
  config: { files: option.readPath(), url: option.url(), port: option.integer() },
  create: ({ files, url, port }, setup) =>
    setup.plan({
      produces: [{ name: "seen", type: "string" }],
      *rows() {
        console.warn("reaching out", Math.random());
        for (const path of samovar.glob(files)) {
          using file = File.open(path);
          file.seek(1);
          yield [file.text()];
        }
        using scratch = File.scratch();
        scratch.write(new Uint8Array(5_000_000));
        scratch.write("end");
        scratch.seek(5_000_000);
        yield [utf8.decode(scratch.read(3))];
        yield [samovar.variable("GREETING") ?? null];
        using response = samovar.request(url, { method: "POST", headers: { "x-word": "tea" }, body: "é" });
        yield [`${response.status} ${response.header("Content-Length") ?? ""} ${response.text()}`];
        using socket = samovar.Socket.connect("127.0.0.1", port);
        socket.write("GET /raw HTTP/1.1\r\n\r\n");
        yield [socket.readLine() ?? null];
        try {
          File.open("pipeline.yaml");
        } catch (error) {
          if (error instanceof samovar.StepError) yield [error.code];
        }
      },
    }),
});

const evaluate = reader({
  description: "A row for each expression.",
  config: {
    target: option.object({
      type: option.oneOf(["string", "integer", "bignumber", "date", "timestamp"]),
      precision: option.integer().optional(),
      zone: option.string().optional(),
    }),
    rows: option.list(option.string()),
  },
  create: ({ target, rows }, setup) =>
    setup.plan({
      produces: [{ name: "value", ...target }],
      rows: () => rows.map((source) => (0, eval)(source) as never),
    }),
});

/** Never run: the type checker must find each of these mistakes. */
export const mistaken = transform({
  description: "",
  config: { field: option.string() },
  // @ts-expect-error -- there is no such option
  create: ({ feild }, setup) =>
    setup.plan({
      reads: [setup.field(String(feild), "/field", "integer")],
      produces: [{ name: "text", type: "string" }],
      // @ts-expect-error -- a bigint is no string
      row: (integer) => [integer],
    }),
});

export default { echo, reverse, split, append, slow, reach, evaluate };
