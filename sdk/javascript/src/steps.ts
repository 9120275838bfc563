// The three kinds of step.

import type { RowError } from "./errors.ts";
import type { Fields, Row, Values } from "./fields.ts";
import { type Config, object, type Option, type Options } from "./option.ts";
import type { Setup } from "./setup.ts";

export type Role = "reader" | "writer" | "transform";

interface Starts {
  /** Called on each copy before its first row: the place to create files. */
  start?: () => void;
}

interface Reads<R extends Fields> {
  /** The input fields whose values are the arguments of `row`. */
  reads: R;
}

interface Produces<P extends Fields> {
  /** The fields of the rows that it emits. Each replaces its namesake, or else comes last. */
  produces: P;
}

export interface ReaderPlan<P extends Fields = Fields> extends Starts, Produces<P> {
  /** Yields rows. Yielding a `RowError` rejects one, and reading goes on. */
  rows: () => Iterable<NoInfer<Row<P>> | RowError>;
}

export interface WriterPlan<R extends Fields = Fields> extends Starts, Reads<R> {
  row: (...values: Values<R>) => void;
  /** Sends what the step has gathered, before the host commits. `last` ends the run. */
  flush?: (last: boolean) => void;
}

export interface TransformPlan<R extends Fields = Fields, P extends Fields = Fields>
  extends Starts, Reads<R>, Produces<P> {
  /** The input fields to leave out. The host carries the rest. */
  drops?: Fields;
  /** It keeps nothing between rows, so copies of it run on every core. */
  stateless?: boolean;
  /** It emits rows later than it reads them, so its output is `produces` alone. */
  holdsRows?: boolean;
  /** Returns an array for one row, or nothing to drop the row. A generator emits several. */
  row: (...values: Values<R>) => NoInfer<Row<P> | IteratorObject<Row<P>>> | undefined;
  /** The input has ended. A step that holds rows may yield them now. */
  end?: () => Iterable<NoInfer<Row<P>> | RowError> | undefined;
}

interface Planners {
  reader: <const P extends Fields>(plan: ReaderPlan<P>) => object;
  writer: <const R extends Fields>(plan: WriterPlan<R>) => object;
  transform: <const R extends Fields, const P extends Fields>(plan: TransformPlan<R, P>) => object;
}

interface Definition<R extends Role, O extends Options> {
  /** The step's reference page, in Markdown. Its first paragraph is the summary. */
  description: string;
  config: O;
  /** Called once to plan the run, and again for each copy. It may read, but never writes. */
  create: (config: Config<O>, setup: Omit<Setup, "plan"> & { plan: Planners[R] }) => object;
}

export class StepType {
  constructor(
    readonly role: Role,
    readonly config: Option<unknown>,
    readonly create: (config: unknown, setup: Setup) => object,
  ) {}
}

const define =
  <R extends Role>(role: R) =>
  <O extends Options>({ description, config, create }: Definition<R, O>) =>
    new StepType(role, object(config, description), create as StepType["create"]);

/** A source of rows. */
export const reader = define("reader");
/** A sink of rows. */
export const writer = define("writer");
/** A step between others. */
export const transform = define("transform");
