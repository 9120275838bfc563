import { File, option, reader } from "samovar";

export const lineInput = reader({
  description: "Reads a row for each line of a UTF-8 file.",
  config: { path: option.readPath("The file to read.") },
  create: ({ path }, setup) =>
    setup.plan({
      produces: [
        { name: "number", type: "integer" },
        { name: "line", type: "string" },
      ],
      *rows() {
        using file = File.open(path);
        let number = 0;
        for (const line of file.lines()) yield [++number, line];
      },
    }),
});
