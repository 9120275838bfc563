// The parts of a step's config. Each is at once a JSON Schema and a type.

type Schema = Record<string, unknown>;

export class Option<T> {
  constructor(
    readonly schema: Schema,
    /** Makes the value of JSON that the host has checked against the schema. */
    readonly load: (given: unknown) => T = (given) => given as T,
    readonly required = true,
  ) {}

  /** The pipeline may leave it out, and it is then this value. A default grants nothing. */
  default(value: T): Option<T> {
    return new Option({ ...this.schema, default: value }, (given) => this.load(given ?? value), false);
  }

  /** The pipeline may leave it out. */
  optional(): Option<T | undefined> {
    return new Option(this.schema, (given) => (given === undefined ? given : this.load(given)), false);
  }

  /** Adds JSON Schema keywords, such as `minimum` or `minItems`. */
  with(keywords: Schema): Option<T> {
    return new Option({ ...this.schema, ...keywords }, this.load, this.required);
  }
}

export type Options = Record<string, Option<unknown>>;
export type Config<O extends Options> = { [K in keyof O]: ReturnType<O[K]["load"]> };

export const string = (description?: string) => new Option<string>({ type: "string", description });
export const number = (description?: string) => new Option<number>({ type: "number", description });
export const boolean = (description?: string) => new Option<boolean>({ type: "boolean", description });

/** A whole number that a JavaScript number holds exactly. */
export const integer = (description?: string) =>
  number(description).with({
    type: "integer",
    minimum: Number.MIN_SAFE_INTEGER,
    maximum: Number.MAX_SAFE_INTEGER,
  });

/** A file or glob. The step may read what the pipeline's author writes here. */
export const readPath = (description?: string) => string(description).with({ "x-grant": "read" });
/** A file. The step may write what the pipeline's author writes here. */
export const writePath = (description?: string) => string(description).with({ "x-grant": "write" });
/** A URL. The step may reach the host and port that the pipeline's author writes here. */
export const url = (description?: string) => string(description).with({ "x-grant": "url" });

export const oneOf = <const W extends string>(words: readonly W[], description?: string) =>
  new Option<W>({ type: "string", enum: words, description });

export const list = <T>(item: Option<T>, description?: string) =>
  new Option({ type: "array", items: item.schema, description }, (given) =>
    (given as unknown[]).map(item.load),
  );

/** Keys of the pipeline's choosing. */
export const map = <T>(value: Option<T>, description?: string) =>
  new Option({ type: "object", additionalProperties: value.schema, description }, (given) =>
    Object.fromEntries(Object.entries(given as Schema).map(([key, each]) => [key, value.load(each)])),
  );

export function object<O extends Options>(options: O, description?: string): Option<Config<O>> {
  const entries = Object.entries(options);
  const schema = {
    type: "object",
    description,
    properties: Object.fromEntries(entries.map(([key, option]) => [key, option.schema])),
    required: entries.filter(([, option]) => option.required).map(([key]) => key),
    additionalProperties: false,
  };
  return new Option(schema, (given) => {
    const values = new Map(Object.entries(given as Schema));
    return Object.fromEntries(
      entries.map(([key, option]) => [key, option.load(values.get(key))]),
    ) as Config<O>;
  });
}
