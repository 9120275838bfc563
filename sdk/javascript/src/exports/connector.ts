// The contract's `data-connector`.

import type * as wit from "samovar:plugin/types@1.0.0";

import { RowError, StepError } from "../errors.ts";
import { flushOpenFiles } from "../host/files.ts";
import type { ReaderPlan, WriterPlan } from "../steps.ts";
import { caller } from "../wire/decode.ts";
import { refusePromise, reject, reported } from "../wire/errors.ts";
import type { Output, Work } from "../wire/output.ts";
import { start, type Started } from "./pack.ts";

class Reader {
  private constructor(
    private readonly output: Output,
    private readonly work: Work,
  ) {}

  static init(setup: wit.Setup, _memo: Uint8Array, resume: Uint8Array | null): Reader {
    return reported(() => {
      if (resume) throw new StepError("this reader cannot resume from a position");
      const { step, output } = start(setup) as Started<ReaderPlan>;
      return new Reader(output, output.addAll(null, step.rows()));
    });
  }

  read() {
    const piece = reported(() => this.output.next(this.work));
    return piece?.tag === "rows" ? { tag: "rows", val: piece.batch } : (piece ?? { tag: "end" });
  }

  nextSplit() {
    return { tag: "whole" };
  }

  openSplit(): void {
    reported(() => {
      throw new StepError("this reader does not split");
    });
  }

  committed(): void {
    // It gives no positions, so it is told of none.
  }
}

class Writer {
  private constructor(private readonly started: Started<WriterPlan>) {}

  static init(setup: wit.Setup): Writer {
    return reported(() => new Writer(start(setup) as Started<WriterPlan>));
  }

  write(batch: wit.Batch): wit.Reject[] {
    return reported(() => {
      const write = caller<unknown>(this.started.reads, batch, this.started.step.row);
      const rejects = [];
      for (let index = 0; index < batch.rows; index++) {
        try {
          refusePromise(write(index));
        } catch (thrown) {
          if (!(thrown instanceof RowError)) throw thrown;
          rejects.push(reject(index, thrown));
        }
      }
      return rejects;
    });
  }

  flush(last: boolean): void {
    reported(() => {
      refusePromise(this.started.step.flush?.(last));
      flushOpenFiles();
    });
  }
}

export const dataConnector = { Reader, Writer };
