// The contract's `step`.

import type * as wit from "samovar:plugin/types@1.0.0";

import { StepError } from "../errors.ts";
import { flushOpenFiles } from "../host/files.ts";
import type { TransformPlan } from "../steps.ts";
import { caller } from "../wire/decode.ts";
import { refusePromise, reported } from "../wire/errors.ts";
import type { Work } from "../wire/output.ts";
import { start, type Started } from "./pack.ts";

class Transform {
  #work?: Work;
  #ended = false;

  private constructor(private readonly started: Started<TransformPlan>) {}

  static init(setup: wit.Setup, _memo: Uint8Array, state: Uint8Array | null): Transform {
    return reported(() => {
      if (state?.length) throw new StepError("this step cannot resume from a snapshot");
      return new Transform(start(setup) as Started<TransformPlan>);
    });
  }

  push(_port: number, pushed: { batch: wit.Batch } | null): void {
    this.#ended = !pushed;
    this.#work = pushed ? this.#apply(pushed.batch) : this.#end();
  }

  pull() {
    const piece = reported(() => this.started.output.next(this.#work));
    if (!piece) return this.#ended ? { tag: "end" } : { tag: "wants", val: [0] };
    if (piece.tag !== "rows") return piece;
    const continues = this.started.step.holdsRows ? null : piece.continues;
    return { tag: "rows", val: { port: 0, batch: piece.batch, continues } };
  }

  snapshot(): Uint8Array | null {
    reported(flushOpenFiles);
    return this.started.step.stateless ? new Uint8Array() : null;
  }

  *#apply(batch: wit.Batch): Work {
    const { step, reads, output } = this.started;
    const { holdsRows } = step;
    const transform = caller(reads, batch, step.row);
    for (let index = 0, count = batch.rows; index < count; index++) {
      const source = holdsRows ? null : index;
      try {
        const result: unknown = transform(index);
        if (!Array.isArray(result) && (result === undefined || result instanceof Iterator)) {
          if (result) yield* output.addAll(source, result);
          if (output.spend(0)) yield;
        } else if (output.add(source, result)) yield;
      } catch (thrown) {
        if (output.reject(source, thrown)) yield;
      }
    }
  }

  *#end(): Work {
    const { step, output } = this.started;
    const rows = step.end?.();
    refusePromise(rows);
    for (const row of rows ?? []) {
      if (!step.holdsRows)
        throw new StepError("only a step whose plan has `holdsRows` can emit rows in `end`");
      if (output.add(null, row)) yield;
    }
    flushOpenFiles();
  }
}

export const step = { Transform };
