// HTTP and TCP to granted hosts.

import http, { type Exchange, type Header } from "samovar:plugin/http@1.0.0";
import tcp, { type Handle } from "samovar:plugin/tcp@1.0.0";

import { bytesOf, call, send } from "./runtime.ts";
import { Stream } from "./stream.ts";

/** An HTTP response, whose body is read as it arrives. */
export class Response extends Stream {
  readonly status: number;
  readonly headers: readonly Header[];

  constructor(private readonly exchange: Exchange) {
    super("the response", exchange);
    ({ status: this.status, headers: this.headers } = call(() => exchange.head()));
  }

  /** The first header of this name, in any letter case. */
  header(name: string): string | undefined {
    return this.headers.find((header) => header.name.toLowerCase() === name.toLowerCase())?.value;
  }

  protected receive(limit: number): Uint8Array {
    return this.exchange.read(limit);
  }
}

interface Request {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
}

/** Sends a request, and waits for the status and headers. */
export function request(url: string, { method = "GET", headers = {}, body = "" }: Request = {}): Response {
  const listed = Object.entries(headers).map(([name, value]) => ({ name, value }));
  return new Response(call(() => http.Exchange.start({ method, url, headers: listed, body: bytesOf(body) })));
}

/** A TCP connection. */
export class Socket extends Stream {
  private constructor(private readonly handle: Handle) {
    super("what the peer sent", handle);
  }

  /** With `tls`, the host does the handshake and verifies the certificate. */
  static connect(host: string, port: number, { tls = false } = {}): Socket {
    return new Socket(call(() => tcp.Socket.connect(host, port, tls)));
  }

  /** Sends text as UTF-8, or bytes, at once. */
  write(data: string | Uint8Array): void {
    send(this.handle, data);
  }

  protected receive(limit: number): Uint8Array {
    return this.handle.read(limit);
  }
}
