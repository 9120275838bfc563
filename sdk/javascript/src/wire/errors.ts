// What a step throws, to the contract's errors and rejects.

import type * as wit from "samovar:plugin/types@1.0.0";

import { type RowError, StepError } from "../errors.ts";
import { show } from "../host/globals.ts";

const MOST_FRAMES = 5;

const text = (value: unknown) => show(value).toWellFormed();

export function error(thrown: unknown): wit.Error {
  if (thrown instanceof StepError) {
    return {
      fault: thrown.fault,
      code: text(thrown.code),
      at: text(thrown.at),
      message: text(thrown.message),
    };
  }
  const frames = thrown instanceof Error ? [...(thrown.stack ?? "").matchAll(/:(\d+):\d+\)?$/gm)] : [];
  const places = frames.flatMap(([, line]) => SAMOVAR_LINES[line] ?? []).slice(0, MOST_FRAMES);
  return { fault: "fatal", code: "uncaught", at: "", message: [text(thrown), ...places].join("\n  at ") };
}

/** Blames a row of the latest batch, or else the source that the error names. */
export function reject(row: number | null, cause: RowError): wit.Reject {
  if (row !== null) return { culprit: { tag: "row", val: row }, error: error(cause) };
  const { file = "", line = 0, raw = "" } = cause.source;
  const source = { file: text(file), line: BigInt(line), raw: text(raw) };
  return { culprit: { tag: "source", val: source }, error: error(cause) };
}

/** Makes whatever an export throws its error result. Left alone, it would be a trap. */
export function reported<T>(action: () => T, payloadOf: (thrown: unknown) => unknown = error): T {
  try {
    return action();
  } catch (thrown) {
    throw Object.assign(new Error(), { payload: payloadOf(thrown) });
  }
}

/** Nothing awaits a step's promise, so its work and its errors would be lost. */
export function refusePromise(result: unknown): void {
  if (result instanceof Promise)
    throw new StepError("a step cannot be async; calls to the host wait by themselves");
}
