// Fields from the contract's records, and plans to them.

import type * as wit from "samovar:plugin/types@1.0.0";

import { StepError } from "../errors.ts";
import { type Field, type Fields, keyOf } from "../fields.ts";
import type { Role, TransformPlan } from "../steps.ts";
import { isKind } from "./encode.ts";
import { refusePromise } from "./errors.ts";

/** The keys that a plan needs, and those that it may have. */
const KEYS: Record<Role, [string[], string[]]> = {
  reader: [["produces", "rows"], ["start"]],
  writer: [
    ["reads", "row"],
    ["start", "flush"],
  ],
  transform: [
    ["reads", "produces", "row"],
    ["start", "end", "drops", "stateless", "holdsRows"],
  ],
};

export const readField = ({ name, kind, meta }: wit.Field): Field => ({
  ...(JSON.parse(meta) as object),
  name,
  type: kind,
});

function writeField({ name, type, ...meta }: Field): wit.Field {
  if (typeof name !== "string" || !isKind(type)) {
    throw new StepError(`${JSON.stringify({ name, type })} is not a field: it needs a name and a known type`);
  }
  return { name, kind: type, meta: JSON.stringify(meta) };
}

/** A plan, resolved against the input's fields. */
export interface Layout {
  plan: wit.Plan;
  reads: Fields;
  produces: Fields;
  /** Indices into `produces`, in the order of the output's fields. */
  order: number[];
}

export function layOut(role: Role, stated: object | undefined, inputs: Fields): Layout {
  checkKeys(role, stated ?? {});
  const { reads = [], produces = [], drops = [], stateless, holdsRows } = stated as Partial<TransformPlan>;
  if (stateless && holdsRows) throw new StepError("a step that holds rows is not stateless");

  const positions = new Map(inputs.map((field, index) => [keyOf(field), index]));
  const position = (field: Field) => {
    const found = positions.get(keyOf(writeField(field)));
    if (found === undefined)
      throw new StepError(`the plan names \`${field.name}\`, which is not an input field`);
    return found;
  };
  const produced = new Map(produces.map((field, index) => [keyOf(writeField(field)), index]));
  if (produced.size < produces.length) throw new StepError("the plan produces two fields of one name");
  const dropped = new Set(drops.map(position));
  const carried = holdsRows ? [] : inputs.filter((_, index) => !dropped.has(index));
  const outputs = [...new Map([...carried, ...produces].map((field) => [keyOf(field), field])).values()];
  const fields = outputs.map((field): wit.OutputField => ({
    field: writeField(field),
    origin: produced.has(keyOf(field)) ? { tag: "produced" } : { tag: "carried", val: position(field) },
  }));
  const main = {
    port: "main",
    reads: reads.map(position),
    spread: { tag: stateless ? "any" : "single" },
  } as const;
  return {
    plan: {
      inputs: role === "reader" ? [] : [main],
      outputs: role === "writer" ? [] : [{ port: "main", fields }],
      holdsRows: Boolean(holdsRows),
      blocks: false,
      secondStage: null,
      memo: new Uint8Array(),
      extras: "{}",
    },
    reads: main.reads.map((index) => inputs[index]),
    produces,
    order: outputs.flatMap((field) => produced.get(keyOf(field)) ?? []),
  };
}

function checkKeys(role: Role, plan: object): void {
  refusePromise(plan);
  const [needed, optional] = KEYS[role];
  const unknown = Object.keys(plan).find((key) => !needed.includes(key) && !optional.includes(key));
  if (unknown) {
    throw new StepError(
      `a ${role}'s plan cannot have \`${unknown}\`, only ${[...needed, ...optional].join(", ")}`,
    );
  }
  const missing = needed.find((key) => !(key in plan));
  if (missing) throw new StepError(`\`create\` must return a plan that has \`${missing}\``);
}
