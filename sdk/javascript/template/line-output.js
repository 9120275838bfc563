import { File, option, writer } from "samovar";

export const lineOutput = writer({
  description: "Writes a field's values to a file, a line each.",
  config: { path: option.writePath("The file to write."), field: option.string("The field to write.") },
  create({ path, field }, setup) {
    /** @type {File} */
    let file;
    return setup.plan({
      reads: [setup.field(field, "/field", "string")],
      start() {
        file = File.create(path);
      },
      row(text) {
        file.write(`${text ?? ""}\n`);
      },
    });
  },
});
