import { CandlestickSeries, createChart, HistogramSeries, type UTCTimestamp } from 'lightweight-charts';

import { type Book, get, type Params } from './api';
import { placesIn } from './decimal';
import { byId } from './dom';

type Candle = [openMs: number, open: string, high: string, low: string, close: string, volume: string];

const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

// Only drawing uses floating point.
export class PriceChart {
  private readonly chart = createChart(byId('chart'), {
    autoSize: true,
    layout: { background: { color: colour('panel') }, textColor: colour('dim') },
    grid: { vertLines: { color: colour('raised') }, horzLines: { color: colour('raised') } },
    rightPriceScale: { borderColor: colour('line'), scaleMargins: { top: 0.08, bottom: 0.24 } },
    timeScale: { borderColor: colour('line'), timeVisible: true, barSpacing: 9, rightOffset: 3 },
    localization: { locale: 'en-US' },
  });
  private readonly prices = this.chart.addSeries(CandlestickSeries, {
    borderVisible: false,
    upColor: colour('buy'),
    wickUpColor: colour('buy'),
    downColor: colour('sell'),
    wickDownColor: colour('sell'),
  });
  private readonly volumes = this.chart.addSeries(HistogramSeries, { priceScaleId: '', lastValueVisible: false, priceLineVisible: false });
  private shown = '';
  private lastMs = 0;

  constructor() {
    this.volumes.priceScale().applyOptions({ scaleMargins: { top: 0.82, bottom: 0 } });
  }

  // Fetches what is new, or all of it for another book or interval.
  async refresh(book: Book, interval: string): Promise<void> {
    const wanted = `${book.symbol} ${interval}`;
    if (wanted !== this.shown) {
      this.shown = wanted;
      this.lastMs = 0;
      this.prices.setData([]);
      this.volumes.setData([]);
      this.prices.applyOptions({ priceFormat: { type: 'price', minMove: Number(book.tick), precision: placesIn(book.tick) } });
    }
    const from: Params = this.lastMs === 0 ? {} : { startTime: this.lastMs };
    const candles = await get<Candle[]>('api/v3/klines', { symbol: book.symbol, interval, ...from });
    for (const [openMs, ...texts] of wanted === this.shown ? candles : []) {
      if (openMs < this.lastMs) continue;
      this.lastMs = openMs;
      const time = (openMs / 1000) as UTCTimestamp;
      const [open = 0, high = 0, low = 0, close = 0, value = 0] = texts.map(Number);
      this.prices.update({ time, open, high, low, close });
      this.volumes.update({ time, value, color: `${colour(close < open ? 'sell' : 'buy')}55` });
    }
  }
}
