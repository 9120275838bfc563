import { option, RowError, transform } from "samovar";

export const domain = transform({
  description: "Adds the domain of an email address.",
  config: { field: option.string("The field that holds the address.") },
  create: ({ field }, setup) =>
    setup.plan({
      reads: [setup.field(field, "/field", "string")],
      produces: [{ name: "domain", type: "string" }],
      stateless: true,
      row(email) {
        if (email === null) return [null];
        const at = email.lastIndexOf("@");
        if (at < 0) throw new RowError(field, `"${email}" has no @`);
        return [email.slice(at + 1).replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase())];
      },
    }),
});
