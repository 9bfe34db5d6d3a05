// The gateway's own API, as any other client would use it.
import { placesIn, show } from './decimal';

export interface Credentials {
  key: string;
  secret: string;
}

export type Params = Record<string, string | number>;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly code: number,
  ) {
    super(message);
  }
}

export const outcomeUnknown = -1007;

export interface Book {
  symbol: string;
  base: string;
  quote: string;
  tick: string;
  quotePlaces: number;
  price: (value: bigint | string) => string;
  size: (value: bigint | string) => string;
}

interface SymbolInfo {
  symbol: string;
  baseAsset: string;
  quoteAsset: string;
  quotePrecision: number;
  filters: { tickSize?: string; stepSize?: string }[];
}

let clockError = 0;
let lastTimestamp = 0;

async function request<Result>(path: string, options: RequestInit = {}): Promise<Result> {
  const response = await fetch(path, { ...options, signal: AbortSignal.timeout(12_000) });
  const body: unknown = await response.json();
  if (response.ok) return body as Result;
  const { msg, code } = body as { msg?: string; code?: number };
  throw new ApiError(msg ?? response.statusText, code ?? 0);
}

function query(params: Params): string {
  return new URLSearchParams(Object.entries(params).map(([name, value]) => [name, String(value)])).toString();
}

export function get<Result>(path: string, params: Params = {}): Promise<Result> {
  return request(`${path}?${query(params)}`);
}

export async function loadBooks(): Promise<Book[]> {
  const info = await get<{ serverTime: number; symbols: SymbolInfo[] }>('api/v3/exchangeInfo');
  clockError = info.serverTime - Date.now();
  return info.symbols.map(({ symbol, baseAsset, quoteAsset, quotePrecision, filters }) => {
    const tick = filters.find((filter) => filter.tickSize)?.tickSize ?? '1';
    const step = filters.find((filter) => filter.stepSize)?.stepSize ?? '1';
    return {
      symbol,
      base: baseAsset,
      quote: quoteAsset,
      tick,
      quotePlaces: quotePrecision,
      price: (value) => show(value, placesIn(tick)),
      size: (value) => show(value, placesIn(step)),
    };
  });
}

// Never the same twice, since a signature counts only once.
export function timestamp(): number {
  return (lastTimestamp = Math.max(lastTimestamp + 1, Date.now() + clockError));
}

export async function sign(secret: string, text: string): Promise<string> {
  const bytes = new TextEncoder();
  const key = await crypto.subtle.importKey('raw', bytes.encode(secret), { name: 'HMAC', hash: 'SHA-256' }, false, ['sign']);
  const mac = new Uint8Array(await crypto.subtle.sign('HMAC', key, bytes.encode(text)));
  return Array.from(mac, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export async function signed<Result>(who: Credentials, method: string, name: string, params: Params = {}): Promise<Result> {
  const text = query({ ...params, timestamp: timestamp() });
  return request(`api/v3/${name}?${text}&signature=${await sign(who.secret, text)}`, { method, headers: { 'X-MBX-APIKEY': who.key } });
}

export interface Stream<Message> {
  // The socket is closed, and opened again, if this fails.
  onOpen: (socket: WebSocket) => Promise<void>;
  onMessage: (message: Message, socket: WebSocket) => void;
  onBreak?: () => void;
}

// Keeps a socket open until the signal says to stop.
export function follow<Message>(path: string, stream: Stream<Message>, signal: AbortSignal): void {
  if (signal.aborted) return;
  const socket = new WebSocket(new URL(path, location.href));
  const close = (): void => socket.close();
  signal.addEventListener('abort', close);
  socket.onopen = () => void stream.onOpen(socket).catch(close);
  socket.onmessage = (event) => stream.onMessage(JSON.parse(event.data as string) as Message, socket);
  socket.onclose = () => {
    signal.removeEventListener('abort', close);
    if (!signal.aborted) stream.onBreak?.();
    setTimeout(() => follow(path, stream, signal), 1000);
  };
}
