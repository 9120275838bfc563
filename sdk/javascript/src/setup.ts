import { ConfigError } from "./errors.ts";
import { type Field, type Fields, keyOf, type Kind } from "./fields.ts";

/** What the run tells a step about itself. */
export interface Context {
  batch_bytes: number;
  memory: number;
  timezone: string;
  started: number;
}

/** A step's surroundings: its input fields and its run. */
export class Setup {
  /** The run's zone. */
  readonly timezone: string;
  readonly started: Date;
  /** The bytes that this copy may hold before it should spill to scratch. */
  readonly memory: number;

  constructor(
    readonly fields: Fields,
    context: Context,
  ) {
    this.timezone = context.timezone;
    this.started = new Date(context.started / 1000);
    this.memory = context.memory;
  }

  /** The input field whose name the config gives at `pointer`, which must be of this type. */
  field<K extends Kind = Kind>(name: string, pointer: string, type?: K): Field<K> {
    const field = this.fields.find((known) => keyOf(known) === keyOf({ name }));
    if (!field) {
      const listed = this.fields.map((known) => `\`${known.name}\``).join(", ");
      throw new ConfigError(pointer, `there is no field \`${name}\`; the fields are ${listed}`);
    }
    if (type && field.type !== type) {
      throw new ConfigError(pointer, `the field \`${field.name}\` is of type ${field.type}, not ${type}`);
    }
    return field as Field<K>;
  }

  /** Returns the plan as it is. Passing through here is what gives `row` and `rows` their types. */
  plan<T>(plan: T): T {
    return plan;
  }
}
