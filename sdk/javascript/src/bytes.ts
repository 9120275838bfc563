// Bytes as a string of one character each. QuickJS has no TextEncoder or TextDecoder, and its
// native base64 and URI functions are many times faster than a loop.

export const toLatin1 = (bytes: Uint8Array): string => atob(bytes.toBase64());
export const fromLatin1 = (latin1: string): Uint8Array => Uint8Array.fromBase64(btoa(latin1));

export const isAscii = (text: string): boolean => !/[^\0-\x7f]/.test(text);

/* eslint-disable @typescript-eslint/no-deprecated -- only these map escapes to single bytes */

/** Throws a `URIError` for a lone surrogate. */
export const encodeUtf8 = (text: string): string =>
  isAscii(text) ? text : unescape(encodeURIComponent(text));

/** Throws a `URIError` for bytes that are not UTF-8. */
export const decodeUtf8 = (latin1: string): string =>
  isAscii(latin1) ? latin1 : decodeURIComponent(escape(latin1));
