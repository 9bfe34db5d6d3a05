// The latest trades, and the day's figures.
import { type Book, follow, get } from './api';
import { show } from './decimal';
import { byId, clock, eachFrame, element, fillFigures } from './dom';

interface Trade {
  a: number;
  p: string;
  q: string;
  T: number;
  m: boolean;
}

// A chain has reversed the trade with that number.
interface Bust {
  e: 'tradeBust';
  t: number;
}

const tradesShown = 60;

export function showTrades(book: Book, signal: AbortSignal): void {
  let trades: Trade[] = [];
  const sideOf = (trade: Trade): string => (trade.m ? 'SELL' : 'BUY');

  const draw = eachFrame(() => {
    if (signal.aborted) return;
    const row = (trade: Trade): HTMLElement =>
      element('div', `row ${sideOf(trade)}`, ...[book.price(trade.p), book.size(trade.q), clock(trade.T)].map((cell) => element('span', '', cell)));
    byId('trades').replaceChildren(...trades.map(row));
    const last = trades[0];
    Object.assign(byId('last'), { textContent: last ? book.price(last.p) : '', className: last ? sideOf(last) : '' });
    document.title = `${last ? book.price(last.p) : ''} ${book.base}/${book.quote} · Sunbook`;
  });

  const add = (more: Trade[]): void => {
    const byNumber = new Map([...trades, ...more].map((trade) => [trade.a, trade]));
    trades = [...byNumber.values()].sort((a, b) => b.a - a.a).slice(0, tradesShown);
    draw();
  };

  const onOpen = async (): Promise<void> => add(await get('api/v3/aggTrades', { symbol: book.symbol, limit: tradesShown }));
  const onMessage = (event: Trade | Bust): void => {
    if ('a' in event) return add([event]);
    trades = trades.filter((trade) => trade.a !== event.t);
    draw();
  };
  follow<Trade | Bust>(`ws/${encodeURIComponent(book.symbol)}@aggTrade`, { onOpen, onMessage }, signal);
}

export async function showDay(book: Book, signal: AbortSignal): Promise<void> {
  type Day = Record<'priceChangePercent' | 'highPrice' | 'lowPrice' | 'volume' | 'quoteVolume', string>;
  const day = await get<Day>('api/v3/ticker/24hr', { symbol: book.symbol });
  if (signal.aborted) return;
  const fell = day.priceChangePercent.startsWith('-');
  fillFigures(byId('day'), [
    ['24 h change', `${fell ? '' : '+'}${day.priceChangePercent}%`, fell ? 'SELL' : 'BUY'],
    ['High', book.price(day.highPrice)],
    ['Low', book.price(day.lowPrice)],
    [`Volume, ${book.base}`, book.size(day.volume)],
    [`Volume, ${book.quote}`, show(day.quoteVolume, 0)],
  ]);
}
