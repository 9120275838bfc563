// The files that a step was granted, and scratch space.

import files, { type Handle } from "samovar:plugin/files@1.0.0";

import { Stream } from "./stream.ts";
import { call, send } from "./runtime.ts";

const BUFFER_LENGTH = 64 << 10;
const unflushed = new Set<File>();

/** Reads follow a cursor; writes add to the end. */
export class File extends Stream {
  readonly #handle: Handle;
  #offset = 0;
  #unwritten = "";

  private constructor(name: string, open: () => Handle) {
    const handle = call(open);
    super(name, handle);
    this.#handle = handle;
  }

  static open(path: string): File {
    return new File(`\`${path}\``, () => files.File.open(path));
  }

  /** A file that takes the place of `path` when the run succeeds. */
  static create(path: string): File {
    return new File(`\`${path}\``, () => files.File.create(path, false));
  }

  /** As `create`, but it starts with what `path` holds. */
  static append(path: string): File {
    return new File(`\`${path}\``, () => files.File.create(path, true));
  }

  /** A file to write and read back, which needs no grant and vanishes when closed. */
  static scratch(): File {
    return new File("a scratch file", () => files.File.scratch());
  }

  /** Undefined for a pipe. */
  size(): number | undefined {
    this.flush();
    const size = this.#handle.size();
    return size === null ? undefined : Number(size);
  }

  /** Makes reading go on from this byte. */
  seek(offset: number): void {
    this.#offset = offset;
    this.forgetBuffer();
  }

  /** Adds text as UTF-8, or bytes. */
  write(data: string | Uint8Array): void {
    if (typeof data !== "string") {
      this.flush();
      send(this.#handle, data);
      return;
    }
    if (this.#unwritten === "") unflushed.add(this);
    this.#unwritten += data;
    if (this.#unwritten.length >= BUFFER_LENGTH) this.flush();
  }

  flush(): void {
    const text = this.#unwritten;
    this.#unwritten = "";
    if (unflushed.delete(this)) send(this.#handle, text);
  }

  override close(): void {
    this.flush();
    super.close();
  }

  protected receive(limit: number): Uint8Array {
    this.flush();
    const bytes = this.#handle.read(BigInt(this.#offset), limit);
    this.#offset += bytes.length;
    return bytes;
  }
}

/** The readable files that a path or pattern names, sorted. Naming none is an error. */
export const glob = (pattern: string): string[] => call(() => files.glob(pattern));

/** Hands the host what is buffered, so that a file that nobody closed loses nothing. */
export function flushOpenFiles(): void {
  for (const file of unflushed) file.flush();
}
