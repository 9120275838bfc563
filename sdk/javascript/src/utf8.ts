// Text to bytes and back. Neither replaces what is not valid: both throw.

import { decodeUtf8, encodeUtf8, fromLatin1, toLatin1 } from "./bytes.ts";

export const encode = (text: string): Uint8Array => fromLatin1(encodeUtf8(text));
export const decode = (bytes: Uint8Array): string => decodeUtf8(toLatin1(bytes));
