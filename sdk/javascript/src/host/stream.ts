import { decodeUtf8, fromLatin1, toLatin1 } from "../bytes.ts";
import { StepError } from "../errors.ts";
import { call } from "./runtime.ts";

const CHUNK_BYTES = 64 << 10;

/** Buffered reading, for files, responses and sockets alike. */
export abstract class Stream implements Disposable {
  #buffer = "";
  #cursor = 0;
  #linesRead = 0;

  protected constructor(
    private readonly name: string,
    private readonly resource: Disposable,
  ) {}

  /** Up to `limit` bytes from the host; none only at the end. */
  protected abstract receive(limit: number): Uint8Array;

  /** The next `count` bytes, or all the rest. Fewer only at the end. */
  read(count = Infinity): Uint8Array {
    return fromLatin1(this.#take(count));
  }

  /** All the rest, as UTF-8. */
  text(): string {
    return this.#decode(this.#take(Infinity));
  }

  /** The next line of UTF-8, without its `\n` or `\r\n`. Undefined at the end. */
  readLine(): string | undefined {
    let line = "";
    let end;
    while ((end = this.#buffer.indexOf("\n", this.#cursor)) < 0) {
      line += this.#buffer.slice(this.#cursor);
      if (!this.#refill()) break;
    }
    if (end >= 0) {
      line += this.#buffer.slice(this.#cursor, end);
      this.#cursor = end + 1;
    } else if (line === "") {
      return undefined;
    }
    return this.#decode(line.endsWith("\r") ? line.slice(0, -1) : line, ++this.#linesRead);
  }

  *lines(): Generator<string, void> {
    for (let line; (line = this.readLine()) !== undefined;) yield line;
  }

  close(): void {
    this.resource[Symbol.dispose]();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  protected forgetBuffer(): void {
    this.#buffer = "";
    this.#cursor = 0;
  }

  #refill(): boolean {
    this.#buffer = toLatin1(call(() => this.receive(CHUNK_BYTES)));
    this.#cursor = 0;
    return this.#buffer !== "";
  }

  #take(count: number): string {
    let taken = "";
    do {
      const piece = this.#buffer.slice(this.#cursor, this.#cursor + count - taken.length);
      this.#cursor += piece.length;
      taken += piece;
    } while (taken.length < count && this.#refill());
    return taken;
  }

  /** Drops a byte-order mark from the start, as `TextDecoder` does. */
  #decode(latin1: string, line?: number): string {
    try {
      const text = decodeUtf8(latin1);
      return line && line > 1 ? text : text.replace(/^\uFEFF/, "");
    } catch (error) {
      if (!(error instanceof URIError)) throw error;
      throw new StepError(`${line ? `line ${line} of ` : ""}${this.name} is not UTF-8`);
    }
  }
}
