import { type Book, follow, get } from './api';
import { parse } from './decimal';
import { byId, eachFrame, element } from './dom';

type Levels = [price: string, size: string][];

interface Update {
  U: number;
  u: number;
  b: Levels;
  a: Levels;
}

const levelsShown = 24;

export interface DepthOptions {
  isOwn: (price: string) => boolean;
  onPick: (price: string) => void;
}

export function showDepth(book: Book, options: DepthOptions, signal: AbortSignal): void {
  const sides = { BUY: new Map<string, string>(), SELL: new Map<string, string>() };
  let lastId: number | undefined;
  let early: Update[] = [];

  const drawSide = (side: 'BUY' | 'SELL', into: HTMLElement): bigint | undefined => {
    const levels = [...sides[side]]
      .map(([text, size]) => ({ text, price: parse(text), size: parse(size) }))
      .sort((a, b) => (a.price < b.price === (side === 'SELL') ? -1 : 1))
      .slice(0, levelsShown);
    const whole = levels.reduce((sum, level) => sum + level.size, 0n);
    let total = 0n;
    into.replaceChildren(
      ...levels.map(({ text, price, size }) => {
        total += size;
        const cells = [book.price(price), book.size(size), book.size(total)].map((cell) => element('span', '', cell));
        const row = element('div', `row ${side} ${options.isOwn(text) ? 'own' : ''}`, ...cells);
        row.style.setProperty('--share', `${(total * 100n) / whole}%`);
        // Not a click, since the row may be drawn anew before the button is let go.
        row.onpointerdown = () => options.onPick(text);
        return row;
      }),
    );
    return levels[0]?.price;
  };

  const draw = eachFrame(() => {
    if (signal.aborted) return;
    const bid = drawSide('BUY', byId('bids'));
    const ask = drawSide('SELL', byId('asks'));
    const spread = bid !== undefined && ask !== undefined && ask > bid ? `Spread ${book.price(ask - bid)}` : 'No spread';
    byId('spread').textContent = lastId === undefined ? 'Connecting…' : spread;
  });

  const take = (side: Map<string, string>, levels: Levels): void => {
    for (const [price, size] of levels) {
      if (parse(size) === 0n) side.delete(price);
      else side.set(price, size);
    }
    draw();
  };

  const onMessage = (update: Update, socket: WebSocket): void => {
    if (lastId === undefined) return void early.push(update);
    if (update.u <= lastId) return;
    if (update.U > lastId + 1) return socket.close();
    lastId = update.u;
    take(sides.BUY, update.b);
    take(sides.SELL, update.a);
  };

  const onBreak = (): void => {
    lastId = undefined;
    early = [];
    sides.BUY.clear();
    sides.SELL.clear();
    draw();
  };

  const onOpen = async (socket: WebSocket): Promise<void> => {
    const start = await get<{ lastUpdateId: number; bids: Levels; asks: Levels }>('api/v3/depth', { symbol: book.symbol, limit: 1000 });
    if (socket.readyState !== WebSocket.OPEN) return;
    lastId = start.lastUpdateId;
    take(sides.BUY, start.bids);
    take(sides.SELL, start.asks);
    for (const update of early.splice(0)) onMessage(update, socket);
  };

  onBreak();
  follow(`ws/${encodeURIComponent(book.symbol)}@depth@100ms`, { onOpen, onMessage, onBreak }, signal);
}
