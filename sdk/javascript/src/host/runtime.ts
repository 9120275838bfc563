// Variables, and what all calls to the host share.

import type * as wit from "samovar:plugin/types@1.0.0";
import variables from "samovar:plugin/variables@1.0.0";

import { encodeUtf8, fromLatin1 } from "../bytes.ts";
import { RetryError, StepError } from "../errors.ts";

const MOST_BYTES = 4 << 20;

/** Calls the host, and throws its error as a `StepError`. */
export function call<T>(action: () => T): T {
  try {
    return action();
  } catch (thrown) {
    const { payload } = thrown as { payload?: wit.Error };
    if (!payload) throw thrown;
    throw Object.assign(payload.fault === "retry" ? new RetryError() : new StepError(), payload);
  }
}

/** Text as UTF-8, or bytes as they are. */
export function bytesOf(data: string | Uint8Array): Uint8Array {
  if (typeof data === "string") return fromLatin1(encodeUtf8(data));
  if (data instanceof Uint8Array) return data;
  throw new TypeError(`expected a string or a Uint8Array, not ${String(data)}`);
}

/** Writes all of the data, in pieces that the host accepts. */
export function send(handle: { write(bytes: Uint8Array): void }, data: string | Uint8Array): void {
  const bytes = bytesOf(data);
  for (let start = 0; start < bytes.length; start += MOST_BYTES) {
    call(() => handle.write(bytes.subarray(start, start + MOST_BYTES)));
  }
}

/** One of the run's variables, if it is set. */
export const variable = (name: string): string | undefined => call(() => variables.get(name)) ?? undefined;
