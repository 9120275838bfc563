// The contract's `pack`, served from the project's steps.

import project from "samovar-project";
import type * as wit from "samovar:plugin/types@1.0.0";

import { connectGlobals } from "../host/globals.ts";
import { type Context, Setup } from "../setup.ts";
import { StepType } from "../steps.ts";
import { error, refusePromise, reported } from "../wire/errors.ts";
import { Output } from "../wire/output.ts";
import { layOut, readField } from "../wire/plan.ts";

const stepTypes = Object.fromEntries(
  Object.entries(project ?? {}).map(([name, stepType]) => {
    if (stepType instanceof StepType) return [name, stepType];
    throw new TypeError(`the step \`${name}\` must be made by reader(), writer() or transform()`);
  }),
);

function construct(given: wit.Setup) {
  connectGlobals();
  const { role, config, create } = stepTypes[given.stepType];
  const context = JSON.parse(given.context) as Context;
  const fields = given.inputs.find(({ port }) => port === "main")?.fields.map(readField) ?? [];
  const step: { start?: () => unknown } = create(
    config.load(JSON.parse(given.config)),
    new Setup(fields, context),
  );
  return { step, context, ...layOut(role, step, fields) };
}

/** Makes a copy of a step, ready for its first row. */
export function start(setup: wit.Setup) {
  const { step, context, reads, produces, order } = construct(setup);
  refusePromise(step.start?.());
  return { step, reads, output: new Output(produces, order, context.batch_bytes) };
}

export type Started<Plan> = ReturnType<typeof start> & { step: Plan };

export const pack = {
  describe(): string {
    const main = [{ name: "main" }];
    const steps = Object.entries(stepTypes).map(([name, { role, config }]) => ({
      name,
      role,
      config: config.schema,
      inputs: role === "reader" ? [] : main,
      outputs: role === "writer" ? [] : main,
    }));
    return JSON.stringify({ steps });
  },

  prepare: (setup: wit.Setup): wit.Plan =>
    reported(
      () => construct(setup).plan,
      (thrown) => [error(thrown)],
    ),
};
